"""The deployment's two certificate authorities, and what they sign."""

from lentigo_cloud.pki.servers import api_tls

__all__ = ["api_tls"]
