"""Models: fit the classes once, then measure them in any image."""
