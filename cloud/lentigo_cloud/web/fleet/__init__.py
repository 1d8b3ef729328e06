"""The fleet, for administrators, for devices and for monitoring."""
