"""Counting: a network finds many small objects, at a scale that suits them."""
