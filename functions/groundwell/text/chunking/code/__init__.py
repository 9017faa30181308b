"""A file of a repository to chunks and entities."""

from groundwell.text.chunking.code.chunker import chunk_code

__all__ = ["chunk_code"]
