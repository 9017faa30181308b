"""Times every read and write through every interface, at two sizes, each against its floor."""
