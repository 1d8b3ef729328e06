"""From a capture's features to an answer, in NumPy alone."""

from lentigo_cloud.model.classifier import Classifier

__all__ = ["Classifier"]
