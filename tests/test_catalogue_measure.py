"""How `scripts/bench quality` reads and scores a catalogue."""

import json

import pytest

from benchmarks.catalogue.report import as_text, summarise
from benchmarks.labelled import read_set
from benchmarks.turns import Run
from groundwell.errors import InvalidRequestError

ROWS = [{"id": 1, "title": "Oak stool", "body": ""}, {"id": 2, "title": "Oak desk", "body": ""}]


def catalogue(folder, queries):
    lines = [{"kind": kind, "query": query, "right": right} for kind, query, right in queries]
    for name, items in (("rows", ROWS), ("queries", lines)):
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, items)))
    return read_set(folder, folder)


def test_only_the_first_hit_counts_and_every_kind_weighs_the_same(tmp_path):
    queries = [("title", "oak", [1, 2]), ("title", "desk", [2]), ("title", "stool", [1])]
    queries += [("title", "oak s", [1]), ("nonsense", "zzz", []), ("nonsense", "qqq", [])]
    run = Run([["2"], ["1", "2"], [], ["2"], [], ["1"]], [1.0] * 6)
    report = summarise(catalogue(tmp_path, queries), run, with_misses=True)
    assert report["kinds"] == {"nonsense": 0.5, "title": 0.25}
    assert report["mean"] == 0.375
    assert [miss["query"] for miss in report["misses"]] == ["qqq", "desk", "stool", "oak s"]
    assert "title: 'desk' gave 'Oak stool', not 'Oak desk'" in as_text({"Groundwell": report})


def test_queries_for_another_catalogue_are_refused(tmp_path):
    with pytest.raises(InvalidRequestError, match="lacks rows"):
        catalogue(tmp_path, [("title", "lamp", [3])])
