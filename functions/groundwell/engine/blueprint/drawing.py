"""Puts the blueprint together. The same map and budget always give the same text."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from groundwell.api.code import ArchitectureReply
from groundwell.engine.blueprint.components import Components, rounded
from groundwell.engine.blueprint.data_models import data_models, row_policies
from groundwell.engine.blueprint.entry_points import entry_points
from groundwell.engine.blueprint.gaps import gaps
from groundwell.engine.blueprint.layout import Entry, Section, lay_out
from groundwell.engine.blueprint.notes import HandWritten
from groundwell.engine.blueprint.paths import (
    below,
    branch,
    folder_of,
    is_below,
    plain,
    shared_folder,
)
from groundwell.engine.blueprint.project import Project, arrange
from groundwell.engine.blueprint.routes import Routes
from groundwell.engine.store.project_map import File, ProjectMap
from groundwell.engine.wording import lines, some_of
from groundwell.text.labels import counted, one_line, verbatim
from groundwell.text.roles import Role
from groundwell.tokens import estimate_tokens

_OTHER_FILES: dict[Role, str] = {
    "test": "Tests",
    "docs": "Documentation",
    "config": "Configuration",
    "source": "Templates, styles and data",
    "generated": "Generated",
    "vendored": "Vendored",
}


def draw(project_map: ProjectMap, budget: int, folder: str = "") -> ArchitectureReply:
    project = arrange(project_map, folder)
    components = Components(project)
    routes = Routes(project)
    tour, folders = components.section()
    sections = [
        Section("## Overview", 0.5, [*_overview(project, budget), *components.layout()]),
        tour,
        data_models(project),
        row_policies(project),
        entry_points(project, routes),
        Section("## Other files", 0.06, list(_other_files(project))),
    ]
    outdated = []
    if project_map.notes and is_below(folder, plain(project_map.notes.path)):
        is_complete = not project_map.freshness.pending
        notes = HandWritten(project_map.notes, project.files, checks_symbols=is_complete)
        sections.insert(0, notes.section())
        outdated = notes.outdated
    page = lay_out(_head(project, routes), sections, budget)
    return ArchitectureReply(
        text=page.text,
        freshness=project_map.freshness,
        tokens=estimate_tokens(page.text),
        components=sorted(folders[e.group] or "." for e in page.shown if e.kind == "component"),
        omitted=page.omitted,
        outdated=outdated,
    )


def _head(project: Project, routes: Routes) -> str:
    if not project.files:
        return "# Blueprint\nThis project has no files that you can read."
    by_language: Counter[str] = Counter()
    for path in project.code:
        by_language[project.files[path].language or ""] += project.files[path].lines
    languages = [name for name, _ in by_language.most_common()]
    size = f"{counted(len(project.code), 'source file')}, {rounded(by_language.total())}"
    states = Counter(file.state for file in _files(project).values())
    missing = [f"{states[state]:,} {state}" for state in ("pending", "failed") if states[state]]
    counts = Counter(project.files[path].language for path in project.unparsed)
    unparsed = [f"{name} ({counted(count, 'file')})" for name, count in counts.most_common()]
    return lines(
        [
            f"# Blueprint of {verbatim(project.folder)}/" if project.folder else "# Blueprint",
            f"{size} ({some_of(languages, 4)})." if languages else "No source files are indexed.",
            f"Not parsed, so their definitions and imports are missing: {some_of(unparsed, 6)}."
            if unparsed
            else "",
            f"Files that it does not cover: {', '.join(missing)}." if missing else "",
            *gaps(project, routes),
        ]
    )


def _overview(project: Project, budget: int) -> Iterator[Entry]:
    root = shared_folder(list(project.code))
    limit = min(500, budget // 3)
    if introduction := project.introduction(project.folder, limit) or project.introduction(
        root, limit
    ):
        names = (
            p.name
            for p in project.manifests.packages
            if folder_of(p.path) == project.folder and p.name
        )
        name = next((f"{name}: " for name in names if name.lower() not in introduction.lower()), "")
        yield Entry(one_line(name + introduction, 700), "overview line")
    if root_package := project.resolver.root_package:
        yield Entry(f"The root is the package {verbatim(root_package)}.", "overview line")
    if packages := project.importers:
        ranked = sorted(packages, key=lambda name: (-len(packages[name]), name))
        yield Entry(f"Imported from outside: {some_of(ranked, 12)}.", "overview line")
    if users := _users(project):
        yield Entry(f"Used by {some_of(users, 12)}.", "overview line")


def _users(project: Project) -> list[str]:
    """The folders and files outside the described folder that depend on it, heaviest user first."""
    counts: Counter[str] = Counter()
    for path, used in project.graph.uses.items():
        if path not in project.code and not used.isdisjoint(project.code):
            counts[branch(project.folder, path)] += 1
    return [name for name, _ in counts.most_common()]


def _files(project: Project) -> dict[str, File]:
    return {path: file for path, file in project.files.items() if is_below(project.folder, path)}


def _other_files(project: Project) -> Iterator[Entry]:
    """One line for each kind of file that the components leave out, such as tests."""
    by_role: dict[str | None, list[str]] = defaultdict(list)
    for path, file in _files(project).items():
        if file.state == "indexed" and path not in project.code:
            by_role[file.role].append(path)
    for role, label in _OTHER_FILES.items():
        if paths := by_role[role]:
            yield Entry(f"- {label}: {_whereabouts(paths)}", "other file", count=len(paths))
    if skipped := [path for path, file in _files(project).items() if file.state == "skipped"]:
        text = f"- Skipped, as empty, minified or too large: {counted(len(skipped), 'file')}"
        yield Entry(text, "other file", count=len(skipped))


def _whereabouts(paths: list[str]) -> str:
    root = shared_folder(paths)
    counts = Counter("".join(below(root, path).partition("/")[:2]) for path in paths)
    places = [f"{name} ({count:,})" if count > 1 else name for name, count in counts.most_common()]
    where = f" in {verbatim(root)}/" if root else ""
    return f"{counted(len(paths), 'file')}{where}: {some_of(places, 6)}"
