"""Data sets as people have them, read into one list of samples."""

from lentigo_lab.data.reader import read_dataset
from lentigo_lab.data.sample import Sample, read_mask, unseen

__all__ = ["Sample", "read_dataset", "read_mask", "unseen"]
