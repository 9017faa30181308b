"""Keeps a table's rows equal to files on disk. Triggers and workers do the indexing."""
