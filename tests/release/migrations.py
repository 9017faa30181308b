"""Compares the migrations with those of a release."""

from pathlib import Path

FOLDER = Path(__file__).parents[2] / "sql" / "migrations"


def _texts(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.glob("[0-9]*.sql")}


def migration_faults(folder, release):
    released, present = _texts(release.migrations), _texts(folder)
    faults = [
        f"{name} is released, and was {'edited' if name in present else 'removed'}."
        for name, text in released.items()
        if present.get(name) != text
    ]
    # A new migration must be numbered after the released ones, or fresh and upgraded databases
    # would apply them in different orders.
    previous = max(released)
    for name in sorted(present.keys() - released.keys()):
        if _number(name) <= _number(previous):
            faults.append(f"{name} needs a higher number than {previous}.")
        else:
            previous = name
    return faults


def _number(name):
    return int(name.partition("_")[0])
