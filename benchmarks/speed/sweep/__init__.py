"""Times every read and write through every interface, at two sizes, against a lower bound."""
