"""A hand-written ARCHITECTURE.md, with a flag on each path or symbol that is gone."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from groundwell.engine.blueprint.layout import Entry, Section
from groundwell.engine.blueprint.paths import folder_of, folders_above, join, plain, tails
from groundwell.engine.store.project_map import Notes
from groundwell.engine.wording import some_of
from groundwell.text.chunking.lines import LINE_END
from groundwell.text.labels import verbatim
from groundwell.text.languages import language_of

FLAG = "[not found]"

_MENTION = re.compile(
    r"\b\w++://\S+|`(?P<span>[^`]+)`|\]\((?P<link>[^()\s:#]+)(?:#[^()\s]*)?\)"
    r"|(?<![\w./@*<>{}-])(?P<bare>[\w./-]+\.\w+)(?![\w/])"
)
_PATH = re.compile(r"([\w.+()\[\]/-]+?)(?::\d+(?:-\d+)?|::[\w.:]+)?")
_FILE = re.compile(r".*\w\.[a-z]+")
# A framework's name, or a path with a placeholder, such as `functions/NAME/main.py`.
_NO_FILE = re.compile(r"^(Node|Next|Nuxt|Vue|Nest|Express|React|Three|D3)\.js$|\b[A-Z_]{2,}/|\.{3}")
_SYMBOL = re.compile(r"@?([^\W\d]\w*(?:(?:\.|::)\w+)*)(\(.*\))?")
_FENCE = re.compile(r"\s*(```|~~~)")
_MOST_FENCED_LINES = 40
_KIND = "hand-written line"


class HandWritten:
    def __init__(self, notes: Notes, paths: Iterable[str], *, checks_symbols: bool) -> None:
        self._notes = notes
        self._checks_symbols = checks_symbols
        files = set(paths)
        self._languages = set(map(language_of, files)) - {None}
        self._places = files | {folder for path in files for folder in folders_above(path)}
        self._tails = {tail for place in self._places for tail in tails(place)}
        self._path_words = {word for tail in self._tails for word in re.findall(r"\w+", tail)}
        self._outdated: dict[str, None] = {}
        self._entries = list(self._read())

    @property
    def outdated(self) -> list[str]:
        return list(self._outdated)

    def section(self) -> Section:
        title = f"## From {verbatim(self._notes.path)}, written by hand"
        if self._outdated:
            title += f"\nOut of date; marked {FLAG} below: {some_of(self.outdated, 10)}."
        if not self._checks_symbols:
            title += "\nIts symbols are not checked while files are pending."
        unread = self._notes.lines - sum(entry.count for entry in self._entries)
        return Section(title, 1.2, self._entries, unlisted={_KIND: unread})

    def _read(self) -> Iterator[Entry]:
        """Line by line, but a fenced block stays whole, so that a cut leaves no fence open."""
        rows = LINE_END.sub("\n", self._notes.text.lstrip("\ufeff")).removesuffix("\n").split("\n")
        fence, reopened, held = "", list[str](), list[str]()
        for number, row in enumerate(rows, 1):
            if mark := _FENCE.match(row):
                fence = "" if fence == mark[1] else fence or mark[1]
            held.append(self._flagged(row, is_fenced=bool(fence)))
            is_whole = len(held) >= _MOST_FENCED_LINES if fence else bool(row.strip())
            if is_whole or number == len(rows):
                closed = [fence] if fence else []
                yield Entry("\n".join([*reopened, *held, *closed]), _KIND, count=len(held))
                reopened, held = closed, []

    def _flagged(self, row: str, *, is_fenced: bool) -> str:
        def flag(mention: re.Match[str]) -> str:
            text = mention["span"] or mention["link"] or mention["bare"]
            if mention["span"]:
                is_gone = self._is_gone(text)
            else:
                is_bare_path = (
                    mention["bare"] and self._is_file(text) and (is_fenced or "/" in text)
                )
                is_path = mention["link"] or is_bare_path
                is_gone = bool(is_path) and self._is_missing_path(text)
            if not is_gone:
                return mention[0]
            self._outdated[text] = None
            return f"{mention[0]} {FLAG}"

        return _MENTION.sub(flag, row)

    def _is_gone(self, span: str) -> bool:
        path = _PATH.fullmatch(span)
        if path and ("/" in path[1] or (_FILE.fullmatch(path[1]) and language_of(path[1]))):
            return self._is_missing_path(path[1])
        symbol = _SYMBOL.fullmatch(span)
        # A plain lower-case word may be a program or a value.
        if symbol is None or not self._checks_symbols or (span.isalnum() and span.islower()):
            return False
        parts = re.split(r"\.|::", symbol[1])
        pairs = map(".".join, pairwise(parts))
        unknown = self._notes.unknown_names.intersection([*parts, *pairs])
        return bool(unknown - self._path_words)

    def _is_file(self, text: str) -> bool:
        """Whether it names a file that would be indexed. An image proves nothing by its absence.

        Without a folder, `app.conf` or `self.r` is a file only if the project has that language.
        """
        if not _FILE.fullmatch(text) or (language := language_of(text)) is None:
            return False
        return "/" in text or language in self._languages

    def _is_missing_path(self, path: str) -> bool:
        wanted = plain(path)
        beside = join(folder_of(plain(self._notes.path)), path)
        if wanted in self._tails or beside in self._places or _NO_FILE.search(path):
            return False
        if self._is_file(path):
            return True
        # Not `/api/users`, `text/html` or `docs/logo.png`.
        is_folder = path.endswith("/") or wanted.partition("/")[0] in self._places
        is_module = any(tail.startswith(f"{wanted}.") for tail in self._tails)
        return is_folder and not (path.startswith("/") or is_module or "." in wanted)
