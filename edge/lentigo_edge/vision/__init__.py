"""From the bytes of a photo to its findings: reading, checks, features and outline."""
