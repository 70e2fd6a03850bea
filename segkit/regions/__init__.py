"""Connected regions: finding, merging and measuring them."""
