"""Cutting one subject out of an image, from a box, clicks or no hint at all."""
