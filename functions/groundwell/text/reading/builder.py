"""Writes the text and blocks of a document whose text has to be extracted."""

import io
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from groundwell.errors import GroundwellError
from groundwell.text.labels import one_line
from groundwell.text.reading.document import Block, Document
from groundwell.text.reading.limits import Limits
from groundwell.text.reading.outline import BlockList, Outline
from groundwell.text.reading.runs import without_links
from groundwell.text.reading.text import clean_text

COMMENTS_NOTE = "Reviewers' comments are not indexed."
LIST_NUMBERS_NOTE = "Automatic numbers of lists and headings are not indexed."
_ONLY_A_PAGE_NUMBER = re.compile(r"(?i)(?:page|of|\W|\b\d{1,3}\b)*+")


class Builder:
    def __init__(self, limits: Limits, read: Callable[[str | bytes, str], Document]) -> None:
        """`read` reads a file that is inside this one, given its content and name."""
        self.limits = limits
        self._read = read
        self.page: int | None = None
        self._text = io.StringIO()
        self.length = 0
        self._blocks = BlockList()
        self._outline = Outline()
        self._notes: dict[str, None] = {}
        self.spellings: dict[str, str] = {}

    def heading(self, level: int, title: str, *, ends_section: bool = False) -> None:
        """An empty title is ignored, unless it `ends_section`, as an untitled slide does."""
        if title.strip() or ends_section:
            self._outline.enter(level, clean_text(without_links(title)))
            self.paragraph(one_line(title))

    def paragraph(self, text: str, speaker: str | None = None, time: float | None = None) -> None:
        if text := clean_text(text).strip():
            speaker = clean_text(speaker) if speaker else None
            start = self._write(text, "\n\n")
            self._blocks.add(Block(start, self._outline.path, "", self.page, speaker, time))

    def row(self, text: str, header: str) -> None:
        """Add a table's row, with the header row as its context."""
        start = self._write(clean_text(text), "\n")
        self._blocks.add(Block(start, self._outline.path, clean_text(header), self.page))

    def margins(self, lines: Iterable[str]) -> None:
        """Add page headers and footers, each distinct line once.

        They can hold a reference number.
        """
        kept = (line for line in map(one_line, lines) if not _ONLY_A_PAGE_NUMBER.fullmatch(line))
        self.paragraph("\n".join(dict.fromkeys(kept)))

    def attachment(self, level: int, name: str, content: str | bytes) -> None:
        """Add an embedded file under a heading of its own, if it can be read."""
        name = one_line(name, 100)
        if document := self.read_part(name, content):
            self.heading(level, f"Attachment: {name}")
            self.include(document)

    def read_part(self, name: str, content: str | bytes) -> Document | None:
        """Read a file that is inside this one. What cannot be read goes into the note."""
        try:
            document = self._read(content, name)
        except GroundwellError as error:
            self.note(f"“{name}” was not read: {error}")
            return None
        if document.note:
            self.note(f"In “{name}”: {document.note}")
        return document

    def include(self, document: Document) -> None:
        """Put a whole document under the current heading, and on the current page if any."""
        offset = self._write(document.text.rstrip(), "\n\n")
        self.spellings |= document.spellings
        for block in document.blocks:
            headings, page = self._outline.path + block.headings, self.page or block.page
            self._blocks.add(
                replace(block, start=offset + block.start, headings=headings, page=page)
            )

    def note(self, sentence: str) -> None:
        """Record something that could not be read."""
        self._notes[clean_text(sentence)] = None

    def finish(self, format_name: str) -> Document:
        notes = list(self._notes)
        if len(notes) > 10:
            notes[10:] = [f"{len(notes) - 10:,} more parts were not read."]
        note = " ".join(notes) or None
        blocks = self._blocks.finish()
        return Document(self._text.getvalue(), format_name, blocks, note, self.spellings)

    def _write(self, text: str, separator: str) -> int:
        separator = separator if self.length else ""
        start = self.length + len(separator)
        self.length = start + len(text)
        self.limits.check("max_extracted_characters", "The extracted text's length", self.length)
        self._text.write(separator)
        self._text.write(text)
        return start


def name_numbers(noun: str, numbers: list[int]) -> str:
    """Format numbers as ranges, such as `page 2` or `pages 2-4, 9`."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    listed = ", ".join("-".join(map(str, run)) for run in runs[:30])
    more = f" and others, {len(numbers):,} in all" if len(runs) > 30 else ""
    return f"{noun}{'s' if len(numbers) > 1 else ''} {listed}{more}"
