"""Where photos come from: a Pi camera, a USB dermatoscope, or another program's folder."""

from lentigo_edge.camera.choice import open_camera

__all__ = ["open_camera"]
