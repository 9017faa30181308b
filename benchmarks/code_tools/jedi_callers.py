"""The callers of sampled Python functions, as Jedi resolves them."""

import ast
import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import jedi
import parso.cache
from jedi.inference.gradual import typeshed


class Function(NamedTuple):
    path: str
    line: int
    name: str
    """With the classes and functions around it, such as `Cart.total`."""
    callers: list[tuple[str, int]]


class _Definition(NamedTuple):
    line: int
    name: str
    called_as: dict[str, int]
    """Each name whose call runs it, with the line that Jedi resolves that name to."""


class _Call(NamedTuple):
    path: str
    line: int
    column: int


def sample_functions(package: Path, count: int, seed: int) -> Iterator[Function]:
    """Drawn from the functions and methods whose name is called somewhere in the package."""
    functions: list[tuple[str, _Definition]] = []
    calls: dict[str, list[_Call]] = defaultdict(list)
    for file in sorted(package.rglob("*.py")):
        path, tree = file.relative_to(package).as_posix(), ast.parse(file.read_bytes())
        functions += [(path, definition) for definition in _functions_in(tree, "")]
        for name, line, column in _calls_in(tree):
            calls[name].append(_Call(path, line, column))
    called = [each for each in functions if each[1].name.rpartition(".")[2] in calls]
    sample = random.Random(seed).sample(called, min(count, len(called)))
    wanted = sorted({call for _, each in sample for name in each.called_as for call in calls[name]})
    by_file = groupby(wanted, lambda call: call.path)
    targets = dict(each for _, group in by_file for each in _resolve(package, list(group)))
    for path, function in sample:
        callers = {
            (call.path, call.line)
            for name, line in function.called_as.items()
            for call in calls[name]
            if (package / path, line) in targets[call]
        }
        yield Function(path, function.line, function.name, sorted(callers))


def _resolve(package: Path, calls: list[_Call]) -> list[tuple[_Call, set[tuple[Path, int]]]]:
    """The definitions that each of one file's calls names."""
    # In a long run, parso would drop parsed files that Jedi is still using.
    parso.cache._CACHED_SIZE_TRIGGER = 10**9
    # Jedi ships type stubs for Django, and would resolve to those in place of the source.
    typeshed.DJANGO_INIT_PATH = package / "__init__.pyi"
    root = package.parent
    project = jedi.Project(root, smart_sys_path=False, added_sys_path=[root])
    environment = jedi.InterpreterEnvironment()
    script = jedi.Script(path=package / calls[0].path, project=project, environment=environment)
    resolved = []
    for call in calls:
        # Jedi gives up on a script after a fixed amount of work.
        script._inference_state.inferred_element_counts.clear()
        found = script.goto(call.line, call.column, follow_imports=True)
        resolved.append((call, {(each.module_path, each.line) for each in found}))
    return resolved


def _functions_in(node: ast.AST, prefix: str) -> list[_Definition]:
    found = []
    for child in ast.iter_child_nodes(node):
        inner = prefix
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            called_as = {child.name: child.lineno}
            if child.name == "__init__" and isinstance(node, ast.ClassDef):
                called_as[node.name] = node.lineno
            found.append(_Definition(child.lineno, prefix + child.name, called_as))
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            inner = f"{prefix}{child.name}."
        found += _functions_in(child, inner)
    return found


def _calls_in(tree: ast.AST) -> list[tuple[str, int, int]]:
    """Each called name and where it ends. An alias also counts as the name that it imports."""
    imported = {n.asname: n.name for n in ast.walk(tree) if isinstance(n, ast.alias) and n.asname}
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(callee := node.func, ast.Name | ast.Attribute):
            name = callee.id if isinstance(callee, ast.Name) else callee.attr
            place = (callee.end_lineno or 0, callee.end_col_offset or 0)
            found += [(each, *place) for each in {name, imported.get(name, name)}]
    return found
