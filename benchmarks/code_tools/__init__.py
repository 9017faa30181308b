"""Checks the code tools against independent programs: ripgrep and Jedi."""
