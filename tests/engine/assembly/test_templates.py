import pytest

from groundwell.engine.assembly.templates import query_of
from groundwell.engine.store.recipes import Topic
from groundwell.errors import UnprocessableError

RECORDS = {
    "ticket": {"subject": r"Jam \1 {{ticket.id}}", "id": 7, "note": None, "tags": ["ink", "tray"]},
    "replies": [{"body": "Restart"}, {"body": "Shake"}],
    "absent": None,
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


def test_braces_in_a_topic_from_an_earlier_release_stay_text():
    assert fill("{{user.name}}", is_template=False) == "{{user.name}}"
