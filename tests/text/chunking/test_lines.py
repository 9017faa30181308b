import pytest

from groundwell.text.chunking.lines import LineIndex


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_every_line_end_gives_the_same_line_numbers(end):
    text = end.join(["één", "", "三"]) + end
    lines = LineIndex(text)
    assert len(lines) == 3
    assert lines.line_of(text.index("三")) == 3
    assert text[lines.start_of(1) : lines.start_of(2)] == "één" + end
    assert lines.line_of(lines.start_of(2) - 1) == 1


def test_form_feeds_and_unicode_separators_do_not_end_a_line():
    assert len(LineIndex("a\fb\u2028c\x85d\x0be")) == 1


def test_positions_past_the_end_are_clamped():
    lines = LineIndex("a\nb")
    assert (len(lines), lines.line_of(99), lines.start_of(99)) == (2, 2, 3)
    assert (len(LineIndex("")), LineIndex("").line_of(0), LineIndex("").start_of(1)) == (0, 1, 0)


def test_line_zero_is_refused():
    with pytest.raises(ValueError, match="count from 1"):
        LineIndex("a").start_of(0)
