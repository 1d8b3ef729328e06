"""Every capture of the device, on disk from before the nurse is told until retention ends it."""
