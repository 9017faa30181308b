"""Writes and searches at once while everything under them fails, then checks the promises."""
