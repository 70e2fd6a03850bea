"""Results on images that are never in memory at once."""
