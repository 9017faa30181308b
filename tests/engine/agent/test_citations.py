import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundwell.engine.agent.citations import CitationChecker, next_number


def check(fragments):
    checker = CitationChecker({1, 2, 3})
    streamed = "".join(map(checker.feed, fragments)) + checker.flush()
    return streamed, checker.cited, checker.removed


@pytest.mark.parametrize(
    ("written", "shown", "cited", "removed"),
    [
        ("Yes [1]. No [9].", "Yes [1]. No.", {1}, 1),
        ("Yes [1, 9; 2]", "Yes [1][2]", {1, 2}, 1),
        ("Yes [1-3]", "Yes [1][2][3]", {1, 2, 3}, 0),
        ("Yes [1][9][2]", "Yes [1][2]", {1, 2}, 1),
        ("予算[9]、予算[2]", "予算、予算[2]", {2}, 1),
        ("`a = [9]` and grid[9][8] [0] [2019]", None, set(), 0),
        ("```\nx = [9]\n`[1]\n```\nSo [9]", "```\nx = [9]\n`[1]\n```\nSo", set(), 1),
        ("A stray `\nthen [9]", "A stray `\nthen", set(), 1),
        ("See [[9]7]", "See [?7]", set(), 1),
        ("Ends in [1", None, set(), 0),
    ],
)
def test_only_marks_of_shown_passages_survive_and_code_is_untouched(written, shown, cited, removed):
    assert check([written]) == check(written) == (shown or written, cited, removed)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["[", "]", "[1]", "[9]", "9", " ", ",", "`", "~~", "\n", "a"])))
def test_how_a_stream_is_cut_makes_no_difference(fragments):
    whole = "".join(fragments)
    assert check(fragments) == check(whole) == check([whole])
    if not set("`~") & set(whole):
        assert not re.search(r"(?<![\w\]])\[9\]", check(fragments)[0])


def test_numbers_go_on_from_the_earlier_answers():
    assert (next_number([]), next_number(["A [2] b [4, 5] in [2019]", "[3]"])) == (1, 6)
    assert next_number(["A [2], `x[50]` and argv[777] [777]", "```\n[60]\n```"]) == 3
