import pytest

from groundwell.engine.models.reasons import reason_in

PRIVATE = ["", "sk-fake", "Notes\nThe merger with Aldermoor closes on Friday."]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"error": {"message": "Roles must alternate.", "code": 400}}, "Roles must alternate."),
        ([{"error": {"message": "Unknown name."}}], "Unknown name."),
        ({"detail": [{"msg": "Field required", "input": PRIVATE[2]}]}, "Field required"),
        ("Two\nlines \x1b[2J", "Two lines \\x1b[2J"),
        ("<html>Bad gateway</html>", ""),
        (None, ""),
        ("The key sk-fake has expired.", "The key …"),
        ("Cannot read 'merger with Aldermoor closes\\u2026'", "Cannot read '…"),
        (f"Cannot read {PRIVATE[2]}", "Cannot read …"),
    ],
)
def test_a_reason_stops_where_it_quotes_the_request(body, reason):
    assert reason_in(body, PRIVATE) == reason


@pytest.mark.parametrize("turn", ["hi", "not", "?", "port", "mode", "tool"])
def test_a_short_text_is_not_taken_for_a_quotation_by_chance(turn):
    reason = "This model does not support tools?"
    assert reason_in(reason, [turn]) == reason


@pytest.mark.parametrize(
    ("text", "body", "reason"),
    [
        ("hi", "This input is invalid: 'hi'", "This input is invalid: '…"),
        ("4821", "Cannot read 4821.", "Cannot read …"),
        ("4821", "Cannot read \\n4821", "Cannot read \\n…"),
        ("病历", "无法处理病历内容", "无法处理…"),
        ("sk-fake-key", "Bad header Bearer%20sk-fake-key", "Bad header Bearer%20…"),
    ],
)
def test_a_short_text_that_is_quoted_is_still_dropped(text, body, reason):
    assert reason_in(body, [text]) == reason
