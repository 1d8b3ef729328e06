"""Data sets as people have them, read into one list of samples."""

from lentigo_lab.data.masks import read_mask
from lentigo_lab.data.reader import read_dataset
from lentigo_lab.data.sample import Sample, unseen

__all__ = ["Sample", "read_dataset", "read_mask", "unseen"]
