"""Groundwell: the context engine for apps on Supabase."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from groundwell.client import Client
    from groundwell.connection import connect
    from groundwell.errors import GroundwellError

__all__ = ["Client", "GroundwellError", "connect"]

# Imported on first use, so that a function's cold start does not pay for them.
_MODULES = {"Client": "client", "GroundwellError": "errors", "connect": "connection"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
