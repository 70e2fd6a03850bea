"""Training the network that cuts a subject out."""
