"""Recipes: required records and searched passages, fitted to a budget."""
