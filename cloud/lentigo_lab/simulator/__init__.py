"""A data set replayed as the traffic of real devices."""
