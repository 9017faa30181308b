"""Code that lives inside another format: notebooks, and the scripts of components."""

import json
import re
from typing import Any

from groundwell.errors import SkippedDocumentError
from groundwell.text.reading.text import clean_text, lines_of

_SCRIPT = re.compile(
    r"""<script\b(?P<attributes>(?:[^<>"']|"[^"]{0,500}"|'[^']{0,500}'){0,500}+)(?<!/)>"""
    r"(?P<code>.*?)(?:</script|\Z)|<!--.*?(?:-->|\Z)|\A---(?P<front>\n.*?\n)---",
    re.DOTALL | re.IGNORECASE,
)
_SCRIPT_LANGUAGE = re.compile(r"""\blang=["']?(tsx|ts|typescript)\b""")
# IPython's own commands are not Python.
_MAGIC = re.compile(r"^(?=%%?[a-z]|![a-z./])", re.MULTILINE)


def script_blocks(source: str) -> tuple[str, str]:
    """A Vue, Svelte or Astro file's scripts, each on its own lines, and their grammar."""
    parts = []
    grammar = "javascript"
    position = 0
    for block in _SCRIPT.finditer(source):
        if block["front"]:
            group, grammar = "front", "typescript"
        elif block["code"]:
            group = "code"
            if declared := _SCRIPT_LANGUAGE.search(block["attributes"]):
                grammar = "tsx" if declared[1] == "tsx" else "typescript"
        else:
            continue
        parts += ["\n" * source.count("\n", position, block.start(group)), block[group]]
        position = block.end(group)
    return "".join(parts), grammar


def notebook_script(text: str) -> tuple[str, str, str | None]:
    """A notebook's cells as a script with `# %%` marks and no outputs, its language and a note."""
    try:
        notebook = json.loads(text.lstrip("\ufeff"))
        language = _kernel_language(notebook.get("metadata") or {})
        comment = "#" if language in ("python", "r", "julia", "ruby", "bash") else "//"
        cells = [_cell(cell, comment) for cell in notebook["cells"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return text, "json", "This is not a valid notebook, so it is indexed as plain text."
    if not any(cells):
        raise SkippedDocumentError("The notebook's cells are empty.")
    return clean_text("\n".join(filter(None, cells))), language, None


def _kernel_language(metadata: dict[str, Any]) -> str:
    name = metadata.get("language_info", {}).get("name")
    name = name or metadata.get("kernelspec", {}).get("language") or "python"
    return clean_text(name.lower()[:40])


def _cell(cell: dict[str, Any], comment: str) -> str:
    source = "".join(cell.get("source", "")).rstrip()
    if not source:
        return ""
    if cell.get("cell_type") == "code":
        return f"{comment} %%\n{_MAGIC.sub(f'{comment} ', source)}\n"
    prose = "".join(f"{comment} {line}".rstrip() + "\n" for _, line in lines_of(source))
    return f"{comment} %% [markdown]\n{prose}"
