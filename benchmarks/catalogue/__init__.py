"""The search-box benchmark: find a known row of a catalogue, beside Meilisearch and pg_trgm."""
