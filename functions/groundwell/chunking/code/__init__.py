"""A file of a repository to chunks and entities."""

from groundwell.chunking.code.chunker import chunk_code

__all__ = ["chunk_code"]
