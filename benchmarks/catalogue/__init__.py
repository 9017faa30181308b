"""Finding a known row of a catalogue from a search box, beside Meilisearch and pg_trgm."""
