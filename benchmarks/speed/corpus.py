"""Real code to search, and questions from files that are not indexed."""

import ast
import random
import re
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.wheels import python_files

PACKAGES = (
    "django==5.2",
    "sqlalchemy==2.0.36",
    "twisted==24.11.0",
    "networkx==3.4.2",
    "ansible-core==2.18.1",
    "sphinx==8.1.3",
    "pandas==2.2.3",
    "sympy==1.13.3",
)
_HELD_OUT = 20
DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef


@dataclass(frozen=True)
class Corpus:
    files: list[tuple[str, str]]
    """Paths and texts, package by package."""
    held_out: list[str]

    @classmethod
    def download(cls, cache: Path) -> "Corpus":
        files: list[tuple[str, str]] = []
        for package in PACKAGES:
            files += python_files(package, cache).items()
        return cls(
            [file for place, file in enumerate(files) if place % _HELD_OUT],
            [text for _, text in files[::_HELD_OUT]],
        )

    def questions(self, words: int, count: int) -> list[str]:
        """The first words of docstrings. Their files are not indexed, so none is an easy hit."""
        passages = (
            re.findall(r"[A-Za-z_]\w*", ast.get_docstring(node) or "")
            for text in self.held_out
            for node in ast.walk(ast.parse(text))
            if isinstance(node, DOCUMENTED)
        )
        long_enough = sorted({" ".join(p[:words]) for p in passages if len(p) >= words})
        return random.Random(0).sample(long_enough, count)
