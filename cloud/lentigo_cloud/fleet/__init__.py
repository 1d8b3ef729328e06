"""Devices and the models that they run."""
