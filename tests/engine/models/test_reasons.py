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
