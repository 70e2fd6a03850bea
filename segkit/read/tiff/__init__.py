"""TIFF and the formats built on it: ImageJ, OME, microscopes and slides."""
