"""The only code that calls model providers."""
