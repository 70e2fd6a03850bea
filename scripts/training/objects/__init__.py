"""Make the weights of the object finder."""
