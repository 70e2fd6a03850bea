"""Map rasters: telling them from images, and reading them through rasterio."""
