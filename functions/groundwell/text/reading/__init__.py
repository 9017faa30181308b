"""Bytes to text, with the structure that chunking needs."""
