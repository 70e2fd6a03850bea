"""Images and plots of a result."""
