"""The command-line interface. Commands import what is heavy only when they run."""

from groundwell.cli.app import main

__all__ = ["main"]
