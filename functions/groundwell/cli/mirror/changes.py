"""What the two mirrors share: their batches and their report."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from groundwell.cli.mirror.files import File

OnProgress = Callable[[int, int], None]
"""Takes the number of files done and the number to do."""

# Each commit wakes the indexer, so small transactions let it start while the rest are read.
_BATCH_FILES = 100
_BATCH_BYTES = 4 * 1024 * 1024


@dataclass
class Changes:
    added: int = 0
    updated: int = 0
    removed: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    """Reasons by path. A folder that is left out whole ends with a slash."""

    @property
    def written(self) -> int:
        return self.added + self.updated + self.removed


def batches(files: Mapping[str, File], on_progress: OnProgress | None) -> Iterator[dict[str, File]]:
    batch: dict[str, File] = {}
    size = 0
    for done, (path, file) in enumerate(files.items(), start=1):
        batch[path] = file
        size += file.signature.size
        if len(batch) == _BATCH_FILES or size >= _BATCH_BYTES or done == len(files):
            yield batch
            batch, size = {}, 0
            if on_progress:
                on_progress(done, len(files))


def digest(content: bytes) -> bytes:
    """Equal to PostgreSQL's `sha256`, so that stored content need not be fetched to compare."""
    return hashlib.sha256(content).digest()
