"""Clustering of (N, D) points. Nothing here knows about images."""
