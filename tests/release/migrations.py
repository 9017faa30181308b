"""Compares the migrations with the checksums recorded at the last release."""

import hashlib
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "sql" / "migrations"
RECORD = Path(__file__).with_name("released_migrations.txt")


def checksums(folder):
    return {
        path.name: hashlib.sha256(path.read_text(encoding="utf-8").encode()).hexdigest()
        for path in sorted(folder.glob("[0-9]*.sql"))
    }


def migration_faults(folder):
    released = dict(line.split() for line in RECORD.read_text().splitlines())
    present = checksums(folder)
    faults = [
        f"{name} is released, and was {'edited' if name in present else 'removed'}."
        for name, checksum in released.items()
        if present.get(name) != checksum
    ]
    # Otherwise a fresh database and an upgraded one would apply them in different orders.
    previous = max(released)
    for name in sorted(present.keys() - released.keys()):
        if _number(name) <= _number(previous):
            faults.append(f"{name} needs a higher number than {previous}.")
        else:
            previous = name
    return faults


def _number(name):
    return int(name.partition("_")[0])
