"""Lists a folder's files, or those that match a glob.

If they do not all fit the budget, the deepest folders are shown only as counts of files.
"""

import posixpath
from collections import Counter, defaultdict

from groundwell.api.files import FilesReply, FilesRequest
from groundwell.engine.caller import Caller
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.store.files import find_files
from groundwell.engine.wording import lines, most_that_fit, within
from groundwell.text.labels import counted, paragraphs, verbatim


def list_files(caller: Caller, request: FilesRequest) -> FilesReply:
    wait_for_writes(caller, request, vectors=False)
    found = find_files(caller.rpc, request)
    tree = _Tree(dict(found.files))
    # Try no more entries than the budget has tokens, since each costs at least one.
    count = most_that_fit(min(len(tree.entries), request.budget), tree.render, request.budget)
    named = tree.files_among(count)
    nothing = f"No file matches {verbatim(request.path)}." if request.path else "No files."
    return FilesReply(
        text=within(tree.render(count) if found.files else nothing, request.budget),
        freshness=found.freshness,
        files=named,
        file_count=len(tree.states),
        omitted=len(tree.states) - len(named),
    )


class _Tree:
    """A folder's path ends with a slash, and the root's is empty."""

    def __init__(self, states: dict[str, str]) -> None:
        self.states = states
        self._root = _parent(posixpath.commonprefix(list(states)) + "*")
        self._sizes: Counter[str] = Counter()
        for path in states:
            while path != self._root:
                path = _parent(path)
                self._sizes[path] += 1
        self.entries = sorted(
            {*states, *self._sizes} - {self._root},
            key=lambda path: (path.rstrip("/").count("/"), path in states, path),
        )
        """Breadth first, and at each depth the folders before the files."""

    def files_among(self, count: int) -> list[str]:
        return sorted(path for path in self.entries[:count] if path in self.states)

    def render(self, count: int) -> str:
        children = defaultdict(list)
        for path in self.entries[:count]:
            children[_parent(path)].append(path)
        rows = []
        for folder, shown in sorted(children.items()):
            names = [self._label(path) for path in shown if path not in children]
            if rest := self._sizes[folder] - sum(self._sizes.get(path, 1) for path in shown):
                names.append(f"+{rest:,} more")
            if names:
                rows.append(
                    f"{verbatim(folder.removeprefix(self._root)) or './'}: {', '.join(names)}"
                )
        below = f" below {verbatim(self._root)}" if self._root else ""
        note = ""
        if left := len(self.states) - len(self.files_among(count)):
            note = f"Counted, not named: {counted(left, 'file')}. Give a folder as the path."
        return paragraphs(lines([f"{counted(len(self.states), 'file')}{below}", *rows]), note)

    def _label(self, path: str) -> str:
        name = verbatim(path.removeprefix(_parent(path)))
        if path not in self.states:
            return f"{name} ({self._sizes[path]:,})"
        return name if self.states[path] == "indexed" else f"{name} ({self.states[path]})"


def _parent(path: str) -> str:
    return path[: path.rfind("/", 0, -1) + 1]
