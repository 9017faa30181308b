"""The embedded stack's web console: static files, and a session for whoever holds its link."""
