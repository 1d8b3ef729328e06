"""The device at the point of care."""
