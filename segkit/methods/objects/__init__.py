"""Objects: mean shift in position and colour, then a tree of merges."""
