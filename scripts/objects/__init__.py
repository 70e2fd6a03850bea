"""Fitting and scoring the model behind SpatialMeanShift."""
