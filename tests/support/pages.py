"""Reads the manual's code blocks, for the tests that follow a page."""

import re

from groundwell.resources import resource_path


def read_page(*path):
    return resource_path(*path).read_text(encoding="utf-8")


def blocks(page):
    """Each block's language and text, in order."""
    return re.findall(r"^```(\w+)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)


def blocks_in(page, language):
    return [text for kind, text in blocks(page) if kind == language]


def as_shown(actual, shown):
    """The reply with only the fields that the page shows."""
    if isinstance(shown, dict):
        return {key: as_shown(actual[key], value) for key, value in shown.items()}
    if isinstance(shown, list):
        return [as_shown(*pair) for pair in zip(actual, shown, strict=True)]
    return actual
