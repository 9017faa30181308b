import pytest

from groundwell.engine.assembly.templates import dates_of, query_of
from groundwell.engine.store.recipes import Topic
from groundwell.errors import UnprocessableError

RECORDS = {
    "ticket": {"subject": r"Jam \1 {{ticket.id}}", "id": 7, "note": None, "tags": ["ink", "tray"]},
    "replies": [{"body": "Restart"}, {"body": "Shake"}],
    "absent": None,
    "week": {"start": "2026-03-02", "end": "2026-03-08T12:00:00+00:00"},
}


def fill(query, is_template=True):
    return query_of(Topic(name="alike", query=query, is_template=is_template), RECORDS)


@pytest.mark.parametrize(
    ("query", "filled"),
    [
        ("like {{ticket.subject}}", r"like Jam \1 {{ticket.id}}"),
        ("{{ ticket.id }} {{ticket.tags}}{{ticket.note}}", "7 ink tray"),
        ("{{replies.body}} {{braces}}", "Restart Shake {{braces}}"),
        ("like {{absent.subject}}", None),
        ("like {{ticket.note}}", None),
    ],
)
def test_a_query_is_filled_once_or_is_empty(query, filled):
    assert fill(query) == filled


@pytest.mark.parametrize("path", ["ticket.title", "tiket.subject", "ticket.id.value"])
def test_a_missing_field_is_named(path):
    with pytest.raises(UnprocessableError, match=path):
        fill("{{" + path + "}}")


def test_a_date_is_fixed_filled_or_open():
    def dates(first, last):
        topic = Topic(name="week", query="news", date_from=first, date_to=last)
        return [*dates_of(topic, RECORDS).values()]

    assert dates("{{week.start}}", "{{ week.end }}") == [*RECORDS["week"].values()]
    assert dates("2026-01-01", "{{absent.end}}") == ["2026-01-01", None]
    for path in ("{{ticket.id}}", "{{ticket.subject}}"):
        with pytest.raises(UnprocessableError, match="which is not one"):
            dates(path, None)


def test_braces_in_a_topic_from_an_earlier_release_stay_text():
    assert fill("{{user.name}}", is_template=False) == "{{user.name}}"
