"""Filters: an image in, an image out."""
