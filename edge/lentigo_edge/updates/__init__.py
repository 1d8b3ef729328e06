"""Changing the device's model, without ever being left with none that works."""
