"""Several columns of one row as one document. Each is read in its own format, after its name."""

from collections.abc import Mapping
from dataclasses import replace

from groundwell.errors import SkippedDocumentError
from groundwell.settings import Settings
from groundwell.text.reading.document import Block, Document
from groundwell.text.reading.reader import read_document


def read_record(columns: Mapping[str, str | None], settings: Settings) -> Document:
    text, notes, labels = "", [], []
    blocks: list[Block] = []
    for name, value in columns.items():
        try:
            column = read_document(value or "", "", settings)
        except SkippedDocumentError:
            continue
        start = len(text)
        labels.append((start, start + len(name)))
        # Start multi-line text on a new line, since it may begin with a heading or a table.
        text += f"{name}:\n" if "\n" in column.text.strip() else f"{name}: "
        first, *later = column.blocks or (Block(0),)
        blocks += [replace(first, start=start)]
        blocks += [replace(block, start=len(text) + block.start) for block in later]
        text += column.text if column.text.endswith("\n") else f"{column.text}\n"
        notes.append(column.note)
    if not blocks:
        raise SkippedDocumentError("It is empty.")
    note = " ".join(filter(None, notes)) or None
    return Document(text.removesuffix("\n"), "record", tuple(blocks), note, labels=tuple(labels))
