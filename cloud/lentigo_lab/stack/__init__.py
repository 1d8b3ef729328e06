"""Deployments on loopback, for the demo, the simulator, the drill and the tests."""
