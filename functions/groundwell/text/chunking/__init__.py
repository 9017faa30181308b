"""Text to chunks and entities."""
