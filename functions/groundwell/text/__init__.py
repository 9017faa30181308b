"""Turns bytes into text, and text into chunks. It has no I/O of its own."""
