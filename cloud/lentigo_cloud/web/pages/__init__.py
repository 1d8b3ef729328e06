"""Server-rendered pages."""

from lentigo_cloud.web.pages.rendering import STATIC, render

__all__ = ["STATIC", "render"]
