"""The HTTP face of the four functions."""
