"""Drawn pictures: lesions for the demo and the tests, and non-lesions for fitting the gate."""

from lentigo_lab.synthetic.dermoscopy import synthetic_photo

__all__ = ["synthetic_photo"]
