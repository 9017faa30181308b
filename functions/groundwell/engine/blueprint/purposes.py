"""What a file is for, in its authors' words where they left any."""

import re
from collections import Counter

from groundwell.engine.blueprint.project import Project
from groundwell.engine.wording import first_sentence, some_of
from groundwell.text.labels import counted, verbatim

# A comment at the top of a file often speaks to its maintainers, not of its purpose.
_ASIDE = re.compile(
    r">>>|\W*(note|nb|todo|fixme|hack|warning|do not|don't|this must|see|https?|copyright"
    r"|(adapted|borrowed|copied|taken|inlined) from|based on)\b",
    re.IGNORECASE,
)
_MOST_COPIES = 2
_MOST_DETAILS = 4
_LONGEST_PURPOSE = 110


class Purposes:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._copies = Counter(module.docstring for module in project.code.values())

    def of_file(self, path: str) -> str:
        docstring = self._project.code[path].docstring
        return _sentence(docstring) if self._copies[docstring] <= _MOST_COPIES else ""

    def describe(self, path: str, most_names: int, is_introduced: bool) -> tuple[str, list[str]]:
        """A line with the file's purpose and main names, and a line on each of the first names."""
        module = self._project.code[path]
        weights = self._project.graph.main_names(path)
        least = max(weights.values(), default=0) / 6
        names = [name for name in list(weights)[:most_names] if weights[name] > least]
        summaries = {
            definition.name: summary
            for definition in reversed(module.definitions)
            if definition.is_outer and definition.name in names[:_MOST_DETAILS]
            if (summary := _sentence(definition.summary))
        }
        purpose = "" if is_introduced else self.of_file(path)
        shown = list(map(verbatim, names))
        lead = summaries.get(names[0], "") if names and not purpose else ""
        if lead:
            # The main definition speaks for a file that does not say what it is for.
            shown[0] += f" ({lead.removesuffix('.')})"
        about = f"{purpose} {', '.join(shown)}".strip() or self._passed_on(path)
        # Siblings are often documented alike, and the same sentence twice explains nothing.
        speakers = {summaries[name]: name for name in reversed(names) if name in summaries}
        said = [name for name in names if name in speakers.values() and summaries[name] != lead]
        return about, [f"{verbatim(name)}: {summaries[name]}" for name in said]

    def _passed_on(self, path: str) -> str:
        if offers := self._project.graph.offers.get(path):
            return f"Exports {counted(len(offers), 'name')} of this folder."
        modules = list(dict.fromkeys(each.module for each in self._project.code[path].imports))
        return f"Imports {some_of(modules, 2)}." if modules else ""


def _sentence(docstring: str) -> str:
    text = "" if _ASIDE.match(docstring) else first_sentence(docstring, _LONGEST_PURPOSE)
    return f"{text}." if text[-1:].isalnum() else text
