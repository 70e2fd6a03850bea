"""What a pixel is clustered by: colour and position, and weighted samples of those."""
