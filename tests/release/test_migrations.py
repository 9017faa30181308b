import shutil

import pytest

from tests.release.migrations import FOLDER, migration_faults


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FOLDER, tmp_path / "migrations")


def test_released_migrations_are_unchanged_and_new_ones_come_after_them(release):
    assert migration_faults(FOLDER, release) == []


def test_a_later_migration_passes(folder, release):
    (folder / "9000_later.sql").write_text("select 1;")
    assert migration_faults(folder, release) == []


def test_an_edit_fails(folder, release):
    with (folder / "0002_recipes.sql").open("a") as file:
        file.write("-- A comment.\n")
    assert migration_faults(folder, release) == ["0002_recipes.sql is released, and was edited."]


def test_a_removal_fails(folder, release):
    (folder / "0005_mirrors.sql").unlink()
    assert migration_faults(folder, release) == ["0005_mirrors.sql is released, and was removed."]


@pytest.mark.parametrize("name", ["0003_in_a_gap.sql", "0007_twin.sql", "9000_twin.sql"])
def test_a_number_that_is_too_low_or_taken_fails(folder, release, name):
    for each in ("9000_later.sql", name):
        (folder / each).write_text("select 1;")
    (fault,) = migration_faults(folder, release)
    assert fault.startswith(f"{name} needs a higher number")
