"""Cited answers from a chat model."""
