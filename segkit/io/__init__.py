"""Reading image files, and one module per export format."""
