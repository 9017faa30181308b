"""A short run of `scripts/bench faults`, and proof that it notices a broken engine."""

import re
from contextlib import contextmanager

import pytest

from benchmarks.faults.command import ROUND
from benchmarks.faults.rig import temporary_rig
from benchmarks.faults.trial import Trial
from groundwell.admin.database import connect

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def rig():
    with temporary_rig() as rig:
        yield rig


@contextmanager
def altered(rig, function, pattern, replacement):
    """Change one of the engine's functions, in this rig's database alone."""
    with connect(rig.cluster.url()) as connection:
        query = "select pg_get_functiondef(%s::regproc)"
        (original,) = connection.execute(query, [function]).fetchone()
        changed, count = re.subn(pattern, replacement, original)
        assert count == 1
        connection.execute(changed)
        try:
            yield
        finally:
            connection.execute(original)


def test_the_promises_hold_through_every_kind_of_fault(rig):
    report = Trial(rig, seed=1, teams=4).run(300, list(ROUND))
    assert {name: found for name, found in report.violations.items() if found} == {}
    assert sum(report.writes.values()) == 300
    assert report.faults.keys() > ROUND.keys()
    assert min(report.fresh_replies, report.hits, report.documents_compared) > 0
    assert min(report.neighbours, report.selected_rows, report.facets) > 0


def test_without_the_version_check_old_text_is_caught(rig):
    with altered(rig, "groundwell.accept_parts", r"and x\.version = p\.version", ""):
        report = Trial(rig, seed=2, teams=2).run(0, ["commit overtaken by an edit"] * 6)
    assert report.violations["forbidden_text"]


def test_without_the_visibility_check_a_leak_is_caught(rig):
    with (
        altered(rig, "groundwell.select_rows", r"\bSTABLE\b", "STABLE SECURITY DEFINER"),
        altered(rig, "groundwell.require_columns", r"if not ", "if false and not "),
    ):
        report = Trial(rig, seed=3, teams=1).run(0, [])
    assert report.violations["forbidden_text"]
    assert report.violations["forbidden_count"]
    assert report.violations["forbidden_column"]
    assert not report.violations["index_differs"]


def test_a_hidden_neighbour_and_a_row_outside_the_filter_are_caught(rig):
    with (
        altered(rig, "groundwell.visible_neighbours", r"where \(document_id in .*true", ""),
        altered(rig, "groundwell.stored_neighbours", r"if p_view\.is_small", "if false"),
    ):
        report = Trial(rig, seed=6, teams=2).run(0, [])
    assert any("as a neighbour" in fault for fault in report.violations["forbidden_text"])
    with altered(rig, "groundwell.covered_rows_sql", r"p_table.filter_sql", "'true'"):
        report = Trial(rig, seed=6, teams=1).run(0, [])
    assert any("least_priority=2" in fault for fault in report.violations["forbidden_text"])


def test_without_the_shape_check_old_text_is_caught(rig):
    with altered(rig, "groundwell.shape_change", r"elsif v_now = v_then or", "elsif true or"):
        report = Trial(rig, seed=5, teams=1).run(0, ["column swapped"])
    assert report.violations["forbidden_text"]


def test_a_false_fresh_and_a_wrong_index_are_caught(rig):
    noise = "array_fill(100 * random(), array[p_model.dimensions])::vector"
    with (
        altered(rig, "groundwell.freshness", r"'fresh', ", "'fresh', true or "),
        altered(rig, "groundwell.unit_vector", r"l2_normalize\(", f"l2_normalize({noise} + "),
    ):
        report = Trial(rig, seed=4, teams=1).run(0, ["commit overtaken by an edit"] * 2)
    assert report.violations["falsely_fresh"]
    assert report.violations["index_differs"]
