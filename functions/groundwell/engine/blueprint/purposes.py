"""Describes what a file is for, from its docstring and its main definitions."""

import re
from collections import Counter, defaultdict

from groundwell.engine.blueprint.paths import without_suffix
from groundwell.engine.blueprint.project import Project
from groundwell.engine.wording import first_sentence, some_of
from groundwell.text.labels import counted, verbatim

# Matches opening comments that do not state a purpose, such as a TODO or a copyright notice.
_ASIDE = re.compile(
    r">>>|\W*(note|nb|todo|fixme|hack|warning|do not|don't|this must|see|https?|copyright"
    r"|(adapted|borrowed|copied|taken|inlined) from|based on|inheritdoc|specs?|begin init)\b",
    re.IGNORECASE,
)
# Matches names that a framework dictates. They are not listed, since many files share them.
_STOCK_NAME = re.compile(r"default|[mM]ain|(generateM|m)etadata|GET|POST|PUT|PATCH|DELETE")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
# Suffixes that are ignored when a name is compared with its file's, as `Props` in `CartProps`.
_COMPANIONS = frozenset({"arg", "data", "option", "param", "parameter", "prop", "result"})
_MOST_COPIES = 2
_MOST_DETAILS = 4
_MOST_METHODS = 5
_LONGEST_PURPOSE = 110


class Purposes:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._copies = Counter(module.docstring for module in project.modules.values())
        self._present = {(each.path, each.name.rpartition(".")[2]) for each in project.sql_objects}

    def of_file(self, path: str) -> str:
        docstring = self._project.code[path].docstring
        return _sentence(docstring) if self._copies[docstring] <= _MOST_COPIES else ""

    def describe(self, path: str, most_names: int, is_introduced: bool) -> tuple[str, list[str]]:
        """A line with the file's purpose and main names, and a line on each of the first names.

        The line is empty if it would say no more than the file's path does.
        """
        weights = self._weights(path)
        least = max(weights.values(), default=0) / 6
        names = [name for name in weights if weights[name] > least][:most_names]
        summaries = self._summaries(path, names[:_MOST_DETAILS])
        methods = self._methods(path)
        purpose = "" if is_introduced else self.of_file(path)
        shown = {name: verbatim(name) for name in names}
        # List first up to two types whose methods are here but which are defined in another file,
        # as Go, Rust, C++ and Swift allow.
        for owner in [each for each in methods if each not in self._project.graph.defined(path)][
            :2
        ]:
            shown = {owner: methods.pop(owner)} | shown
        if not purpose and names and names[0] in summaries:
            # The file states no purpose, so show the summary of its main definition.
            shown[names[0]] += f" ({summaries.pop(names[0]).removesuffix('.')})"
        if not purpose and all(
            text == name and _repeats(path, name) for name, text in shown.items()
        ):
            shown = {name: methods.pop(name) for name in names if name in methods}
        elif len(names) == 1 and names[0] in methods and shown[names[0]] == verbatim(names[0]):
            shown[names[0]] = methods.pop(names[0])
        details = [
            ": ".join(filter(None, (methods.get(name) or verbatim(name), summaries.get(name))))
            for name in names[:_MOST_DETAILS]
            if name in summaries or name in methods
        ]
        rest = len(weights.keys() - {*names, *shown})
        listed = ", ".join(
            [*shown.values(), f"+{rest:,} more"] if shown and rest else shown.values()
        )
        return f"{purpose} {listed}".strip() or self._passed_on(path), details

    def _weights(self, path: str) -> dict[str, float]:
        """The weight of each of the file's names that is worth listing, heaviest first."""
        is_sql = self._project.files[path].language == "sql"
        return {
            name: weight
            for name, weight in self._project.graph.main_names(path).items()
            if ((path, name) in self._present if is_sql else not _STOCK_NAME.fullmatch(name))
        }

    def _summaries(self, path: str, names: list[str]) -> dict[str, str]:
        definitions = reversed(self._project.code[path].definitions)
        # Remove the name from the start of its summary, where Go's comments repeat it.
        written = {d.name: d.summary.removeprefix(f"{d.name} ") for d in definitions if d.is_outer}
        # If several names have the same summary, show it only for the first.
        speakers = {_sentence(written.get(name, "")): name for name in reversed(names)}
        return {name: summary for summary, name in speakers.items() if summary}

    def _methods(self, path: str) -> dict[str, str]:
        """Each type's methods as text, such as `Cart.{total, empty}`: public first, then the
        longest.
        """
        defined = self._project.graph.defined(path)
        owned: dict[str, list[str]] = defaultdict(list)
        for each in sorted(
            self._project.code[path].methods, key=lambda m: (not m.exported, -m.lines)
        ):
            is_shown = each.exported or each.owner not in defined
            if is_shown and "." not in each.owner and each.name not in owned[each.owner]:
                owned[each.owner].append(each.name)
        return {
            owner: verbatim(owner)
            + (f".{{{some_of(names, _MOST_METHODS)}}}" if names[1:] else f".{verbatim(names[0])}")
            for owner, names in owned.items()
        }

    def _passed_on(self, path: str) -> str:
        offers = self._project.graph.offers.get(path)
        return f"Exports {counted(len(offers), 'name')} of this folder." if offers else ""


def _repeats(path: str, name: str) -> bool:
    """Whether a name only repeats its path, like `Order` in `orders.py`."""
    return _words(name) <= _words(without_suffix(path)) | _COMPANIONS


def _words(text: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in _WORD.findall(text)}


def _sentence(docstring: str) -> str:
    # Strip the slashes and stars that remain from a comment's markers.
    docstring = docstring.lstrip("/* ")
    text = "" if _ASIDE.match(docstring) else first_sentence(docstring, _LONGEST_PURPOSE)
    return f"{text}." if text[-1:].isalnum() else text
