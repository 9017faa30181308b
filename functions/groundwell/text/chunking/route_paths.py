"""The paths of routes, which the code chunker reads and the blueprint completes."""

UNKNOWN_PREFIX = "…"
"""Stands for a part of a path that is not known until the program runs."""


def join_route(prefix: str, path: str) -> str:
    if not prefix or path.startswith(UNKNOWN_PREFIX):
        return path
    return prefix if path in ("", "/") else f"{prefix.rstrip('/')}/{path.lstrip('/')}"
