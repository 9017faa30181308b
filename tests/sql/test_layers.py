"""The routines are layers: a folder calls only itself and those applied before it."""

import re

from groundwell.resources import resource_path

ROUTINES = resource_path("sql") / "routines"
ORDER = [line for line in (ROUTINES / "order.txt").read_text().split("\n") if line.endswith(".sql")]
_DEFINITION = re.compile(r"^create (?:or replace )?(?:function|view|type) ([\w.]+)", re.MULTILINE)
# A hint may end with the name of a function that the user should call.
_USE = re.compile(r"\b(?:groundwell|public)\.\w+\b(?!\.')")


def calls_to_later_folders(sources):
    """`sources` maps each file, in the order in which they are applied, to its SQL."""
    folders = [*dict.fromkeys(name.split("/")[0] for name in sources)]
    layers = {name: folders.index(name.split("/")[0]) for name in sources}
    homes = {
        routine: name for name, text in sources.items() for routine in _DEFINITION.findall(text)
    }
    return {
        (name, routine)
        for name, text in sources.items()
        for routine in _USE.findall(re.sub(r"--.*", "", text))
        if routine in homes and layers[homes[routine]] > layers[name]
    }


def test_the_list_has_every_file_once_and_each_folder_in_one_piece():
    assert sorted(ORDER) == sorted(
        str(path.relative_to(ROUTINES)) for path in ROUTINES.rglob("*.sql")
    )
    folders = [name.split("/")[0] for name in ORDER]
    assert folders == sorted(folders, key=folders.index)


def test_no_folder_calls_a_later_one():
    assert calls_to_later_folders({name: (ROUTINES / name).read_text() for name in ORDER}) == set()


def test_a_call_to_a_later_folder_is_noticed():
    sources = {
        "text/a.sql": "create or replace function groundwell.a() return groundwell.b();",
        "rank/b.sql": "create or replace function groundwell.b() return groundwell.a();",
    }
    assert calls_to_later_folders(sources) == {("text/a.sql", "groundwell.b")}
