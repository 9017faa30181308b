"""Indexing, search and everything built on them. It reaches the database only through RPCs."""
