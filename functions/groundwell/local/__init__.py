"""The embedded stack: PostgreSQL, an RPC gateway and the four functions on loopback."""
