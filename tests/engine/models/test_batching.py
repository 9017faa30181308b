from hypothesis import given, settings
from hypothesis import strategies as st

from groundwell.engine.models.batching import RequestLimits, plan_requests, split_to_window
from groundwell.tokens import estimate_tokens

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@quick
@given(st.text("ab \n予😀", max_size=60), st.integers(1, 20), st.integers(64, 100))
def test_pieces_fit_the_window_and_lose_only_white_space(unit, repeats, window):
    pieces = split_to_window(unit * repeats, window)
    assert all(piece.strip() and len(piece.encode()) <= window for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join((unit * repeats).split())


@quick
@given(st.lists(st.lists(st.text("x", min_size=1, max_size=40), max_size=3), max_size=20))
def test_requests_cover_every_text_in_order_within_both_limits(groups):
    runs = plan_requests(groups, RequestLimits(64, inputs=5, tokens=45))
    assert [index for run in runs for index in run] == list(range(len(groups)))
    for run in runs:
        inputs = [text for index in run for text in groups[index]]
        assert len(inputs) <= 5
        assert len(run) == 1 or sum(map(estimate_tokens, inputs)) <= 45
