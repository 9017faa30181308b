"""The HTTP interface of the four functions."""
