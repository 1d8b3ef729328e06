"""What the device and the cloud must agree on."""
