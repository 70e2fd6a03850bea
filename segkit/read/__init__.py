"""Files in: finding them, decoding them, and what their samples mean."""
