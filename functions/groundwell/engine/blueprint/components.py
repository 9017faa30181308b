"""The project's parts: what each is for, what it depends on, and its main files."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from groundwell.engine.blueprint.layout import Entry, Section
from groundwell.engine.blueprint.paths import (
    below,
    branch,
    folder_of,
    folders_above,
    join,
    stands_for_folder,
)
from groundwell.engine.blueprint.project import Project
from groundwell.engine.blueprint.purposes import Purposes
from groundwell.engine.wording import first_sentence, some_of
from groundwell.text.labels import counted, verbatim

# A folder with more of the project's lines than this is described by its subfolders.
_LARGEST_SHARE = 0.15
_FEWEST_FILES_TO_SPLIT = 9
_DEEPEST_SPLIT = 20
_INTRODUCTION = 45
_MOST_DEPENDENCIES = 6
_MOST_CONTENTS = 14
_MOST_NAMES_IN_LAYOUT = 60


@dataclass(frozen=True)
class Component:
    folder: str
    depth: int
    """How many splits lie above it."""
    files: list[str]
    """Those that no deeper component holds, the weightiest first."""


class Components:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = root = project.folder
        self._lines: Counter[str] = Counter()
        self._file_count: Counter[str] = Counter()
        self._subfolders: dict[str, set[str]] = defaultdict(set)
        for path in project.code:
            for folder in folders_above(path):
                self._lines[folder] += project.files[path].lines
                self._file_count[folder] += 1
                if folder:
                    self._subfolders[folder_of(folder)].add(folder)
        self._parts: dict[str, list[str]] = {}
        depths = dict(self._split(root, 0))
        self._home = {
            path: next((f for f in folders_above(path) if f in depths), root)
            for path in project.code
        }
        self._weights = {path: project.graph.file_weight(path) for path in project.code}
        files: dict[str, list[str]] = defaultdict(list)
        for path in sorted(project.code, key=lambda path: -self._weights[path]):
            files[self._home[path]].append(path)
        self._all = [Component(f, depths[f], files[f]) for f in sorted(files, key=_tree_order)]
        self._trunk = max(
            (f for f in self._parts if 2 * self._lines[f] >= self._lines[root]), key=len
        )
        self._purposes = Purposes(project)

    def layout(self) -> Iterator[Entry]:
        """Names the components in few tokens, for budgets that cannot describe them all."""
        for folder, parts in sorted(self._parts.items(), key=lambda item: item[0].count("/")):
            if len(parts) > 1:
                largest = sorted(parts, key=lambda part: -self._lines[part])
                names = sorted(below(folder, part) for part in largest[:_MOST_NAMES_IN_LAYOUT])
                listed = some_of(names, len(names), len(parts))
                yield Entry(f"In {_shown(folder)}: {listed}.", "overview line")

    def section(self) -> tuple[Section, dict[str, str]]:
        """The section, and the folder that each of its headings stands for."""
        headings = {component.folder: self._heading(component) for component in self._all}
        ranked = []
        for component in self._all:
            heading, best = headings[component.folder], self._weights[component.files[0]]
            # Even a small component is introduced before any gets a long list of files.
            weight = 3 * best + _INTRODUCTION / (1 + component.depth)
            ranked.append((weight, Entry("", "component", heading)))
            ranked += self._file_entries(component, heading, weight)
        entries = [entry for _, entry in sorted(ranked, key=lambda pair: -pair[0])]
        section = Section("## Components", 0.6, entries, group_order=list(headings.values()))
        return section, {heading: folder for folder, heading in headings.items()}

    def _split(self, folder: str, depth: int) -> Iterator[tuple[str, int]]:
        yield folder, depth
        is_large = self._lines[folder] > _LARGEST_SHARE * self._lines[self._root]
        is_crowded = self._file_count[folder] >= _FEWEST_FILES_TO_SPLIT
        if not depth or (is_large and is_crowded and depth < _DEEPEST_SPLIT):
            self._parts[folder] = sorted(map(self._past_empty_folders, self._subfolders[folder]))
            for part in self._parts[folder]:
                # A folder of one file is listed as that file.
                if self._file_count[part] > 1:
                    yield from self._split(part, depth + 1)

    def _past_empty_folders(self, folder: str) -> str:
        """`src/main/java/shop` is one step."""
        while len(inner := self._subfolders[folder]) == 1:
            if self._file_count[min(inner)] < self._file_count[folder]:
                break
            folder = min(inner)
        return folder

    def _heading(self, component: Component) -> str:
        lines = sum(self._project.files[path].lines for path in component.files)
        size = f"{counted(len(component.files), 'file')}, {rounded(lines)}"
        uses = Counter(
            folder
            for path in component.files
            for folder in {
                self._part_of(used)
                for used in self._project.graph.uses[path]
                if self._home.get(used) != component.folder
            }
        )
        names = [self._label(folder) for folder in sorted(uses, key=lambda f: (-uses[f], f))]
        inner = sorted({_subfolder(component, path) for path in component.files} - {""})
        parts = [
            f"### {_shown(component.folder)} ({size})",
            self._purpose(component),
            f"Holds {some_of(inner, _MOST_CONTENTS)}." if len(inner) > 1 else "",
            f"Uses {some_of(names, _MOST_DEPENDENCIES)}." if names else "",
        ]
        return f"{parts[0]}\n{' '.join(filter(None, parts[1:]))}".rstrip()

    def _part_of(self, path: str) -> str:
        """What to call a file that others depend on: its component, if that is one subject."""
        home = self._home.get(path)
        if home is not None and home not in self._parts:
            return home
        # A folder that was split keeps only odds and ends, so one of those is named instead.
        return branch(self._root if home is None else home, path)

    def _purpose(self, component: Component) -> str:
        indexes = (path for path in component.files if _is_index(component, path))
        purpose = next(filter(None, map(self._purposes.of_file, indexes)), "")
        # The root's README opens the blueprint already.
        readme = self._project.introduction(component.folder, 400) if component.depth else ""
        return purpose or first_sentence(readme, 160)

    def _file_entries(
        self, component: Component, heading: str, first_weight: float
    ) -> Iterator[tuple[float, Entry]]:
        listed: Counter[str] = Counter()
        for path in component.files:
            own, place = self._weights[path], listed.total()
            most = max(2, min(6, round(math.log2(1 + own))))
            about, details = self._purposes.describe(path, most, _is_index(component, path))
            if not about:
                continue
            # The first files of a component, and of each of its subfolders, say the most.
            subfolder = _subfolder(component, path)
            weight = own * (1 + 1 / (1 + place) + 1 / (1 + listed[subfolder]))
            listed[subfolder] += 1
            text = f"- {verbatim(below(component.folder, path))}: {about}"
            yield weight if place else first_weight, Entry(text, "file", heading, place=(place,))
            for number, detail in enumerate(details):
                entry = Entry(f"  - {detail}", "description", heading, place=(place, number))
                yield own / (3 + number), entry

    def _label(self, folder: str) -> str:
        """Without the folder that holds most of the project, which goes without saying."""
        if folder == self._trunk or not folder:
            return _shown(folder)
        has_namesake = join(self._trunk, folder) in self._lines and self._trunk
        return f"./{folder}" if has_namesake else below(self._trunk, folder)


def rounded(lines: int) -> str:
    """Two digits, so that most edits leave the blueprint, and a prompt cache, as they were."""
    return counted(round(lines, 2 - len(str(lines))), "line")


def _subfolder(component: Component, path: str) -> str:
    first, slash, _ = below(component.folder, path).partition("/")
    return slash and first + slash


def _is_index(component: Component, path: str) -> bool:
    return folder_of(path) == component.folder and stands_for_folder(path)


def _tree_order(folder: str) -> list[str]:
    return folder.split("/")


def _shown(folder: str) -> str:
    return f"{verbatim(folder or '.')}/"
