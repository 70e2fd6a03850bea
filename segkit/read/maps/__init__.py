"""Map rasters: telling them from pictures, and reading them through rasterio."""
