"""The only code that calls RPCs."""
