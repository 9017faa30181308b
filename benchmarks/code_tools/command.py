"""`scripts/bench code-tools`. Each command indexes with no model, and prints one JSON object."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.code_tools import callers, grep, references, tasks
from benchmarks.product import Product, working_folder
from groundwell.client import Client

app = typer.Typer(help="Compare the code tools with ripgrep and Jedi.", no_args_is_help=True)

Package = Annotated[Path, typer.Argument(help="A Python package, such as Django's.")]
Count = Annotated[int, typer.Option(min=1, help="How many to draw.")]
Keep = Annotated[Path | None, typer.Option(metavar="FOLDER", help="Keep the stack's home here.")]


@app.command("grep")
def compare_grep(package: Package, count: Count = 200, seed: int = 0, keep: Keep = None) -> None:
    """Compare the lines that seeded patterns match, and the time, with ripgrep's."""
    with _stack(keep) as (client, index):
        _show(grep.compare(client, index(package), package, count, seed))


@app.command("callers")
def compare_callers(package: Package, count: Count = 200, seed: int = 0, keep: Keep = None) -> None:
    """Compare the resolved callers of sampled functions with Jedi's."""
    from benchmarks.code_tools.jedi_callers import sample_functions

    functions = list(sample_functions(package.resolve(), count, seed))
    with _stack(keep) as (client, index):
        _show(callers.compare(client, index(package), functions))


@app.command("references")
def compare_references(
    repository: Annotated[Path, typer.Argument(help="In Python, Ruby, Java or TypeScript.")],
    count: Count = 50,
    seed: int = 0,
    keep: Keep = None,
) -> None:
    """Account for each line in which `rg -w` finds the name of a sampled symbol."""
    with _stack(keep) as (client, index):
        _show(references.compare(client, index(repository), repository, count, seed))


@app.command("tasks")
def compare_tasks(
    checkouts: Annotated[Path, typer.Argument(help="Holds the repositories of tasks.toml.")],
    keep: Keep = None,
) -> None:
    """Answer a coding agent's questions with one tool call each, and with ripgrep."""
    with _stack(keep) as (client, index):
        projects = {name: index(checkouts / name) for name in {t.folder for t in tasks.read()}}
        _show(tasks.compare(client, projects, checkouts))


@contextmanager
def _stack(keep: Path | None) -> Iterator[tuple[Client, Callable[[Path], str]]]:
    with working_folder(keep) as workspace:
        product = Product(workspace / "home-no-vectors", "none")
        with product.running() as client:
            yield client, lambda folder: product.command("index", folder)["projectId"]


def _show(figures: dict[str, object]) -> None:
    print(json.dumps(figures, indent=2))
