"""The nurse's pages, for the device's own screen."""

from lentigo_edge.station.server import serving

__all__ = ["serving"]
