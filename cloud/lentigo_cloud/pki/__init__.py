"""The deployment's two certificate authorities, and what they sign."""
