"""Label maps: connected regions, measurements, outlines and the merge tree."""
