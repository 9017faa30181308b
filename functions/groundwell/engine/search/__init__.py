"""Search and look-ups, always as the caller."""
