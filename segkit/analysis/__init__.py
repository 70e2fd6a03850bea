"""The elbow and the cross-check, for points and for images."""
