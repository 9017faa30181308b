"""Measurements of the product. Each module with a `run` function is a subcommand."""
