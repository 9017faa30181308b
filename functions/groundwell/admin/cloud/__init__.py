"""Builds the functions' bundles and deploys them to Cloud Run or Lambda."""
