"""Files out: one module for each kind."""
