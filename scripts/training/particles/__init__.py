"""Training of the network behind `segkit count`."""
