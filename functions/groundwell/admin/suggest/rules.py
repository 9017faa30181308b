"""Chooses the arguments of a table's or a bucket's watch, or says why it should have none."""

import re
from collections.abc import Sequence, Set

from groundwell.admin.suggest import columns, secrets, tenants
from groundwell.admin.suggest.catalog import Bucket, Column, Sample, Table, snake_case
from groundwell.admin.suggest.columns import DATE_TYPES, HEADINGS, KEY_TYPES, first_named
from groundwell.admin.suggest.migration import Proposal
from groundwell.text.labels import counted
from groundwell.tokens import estimate_tokens

_BOOKKEEPING = re.compile(
    r"(^|_)(invitation|invite|log|audit|config|configuration|setting"
    r"|billing|subscription|migration|webhook|permission|role)s?$|^(billing|stripe|audit)_"
)
_MEDIA_BUCKET = re.compile(r"(^|_)(avatar|image|photo|picture|logo|icon|thumbnail|video|audio)s?$")
_MESSAGES = re.compile(r"(^|_)(messages?|comments?|reply|replies)$")
# Tables with these names count as messages only if they have no title, unlike a blog's posts.
_POSTS = re.compile(r"(^|_)(post|answer)s?$")
_BY_THE_APP = re.compile(
    r"(^|_)(template|notification|embedding|cache|queue|outbox|sync|rate|metric|stat|analytic"
    r"|suggestion|enrichment|version|revision|snapshot)s?$"
    r"|(^|_)(history|searches|search_queries|summaries|activities)$"
)
_LOOKUP = re.compile(
    r"(^|_)((tag|label|type|kind|tier|unit|language)s?|(categor|currenc|countr)(y|ies)|statuses)$"
)
_PEOPLE = re.compile(
    r"(^|_)((user|profile|contact|customer|client|member|employee|lead|candidate|patient|student"
    r"|supplier|vendor)s?|people|staff|companies)$"
)
# A table of short names with more rows than this is proposed: it is too long for a menu.
_MOST_IN_A_MENU = 500
_THREADS = ("thread_id", "conversation_id", "chat_id", "channel_id", "room_id")
_AUTHORS = (
    *("author_name", "sender_name", "role", "author", "sender"),
    *("author_id", "sender_id", "user_id", "profile_id", "created_by"),
)
# Title columns, in order of preference. Names come before `title`, which for a person is their job.
_TITLES = (
    *("full_name", "last_name", "title", "subject", "headline", "name", "display_name"),
    *("question", "label", "file_name", "filename", "username", "email"),
)
# Date columns, in order of preference. `updated_at` is left out, because every write would then
# index the row again.
_DATES = (
    *("date", "published_at", "occurred_at", "sent_at"),
    *("created_at", "inserted_at", "created", "created_on", "timestamp"),
)
_REMOVED = re.compile(r"(is_)?(deleted|removed|trashed|discarded|archived)(_at|_on)?")


def judge_table(table: Table, sample: Sample | None, tenant: Set[str] = frozenset()) -> Proposal:
    values = sample.values if sample else {}
    candidates = columns.texts(table)
    texts = [c for c in candidates if columns.is_writing(c, [v for v, _ in values.get(c.name, [])])]
    if reason := _why_left_out(table, texts):
        return Proposal(table.name, left_out=reason)

    readable = columns.readable(table)
    scope = tenants.scope_column(table, tenant)
    date = first_named((c for c in readable if c.type in DATE_TYPES), _DATES)
    title = None if _MESSAGES.search(table.plain_name) else _title(texts)
    thread = _thread(table, scope) if date and not title else None
    author = first_named(readable, _AUTHORS) if thread else None
    # Leave the title and author out of the content. A surname that is the title stays in, beside
    # the first name.
    apart = [author] if title and title.plain_name == "last_name" else [author, title]
    content = [column for column in texts if column not in apart] or texts
    chosen = {"scope": scope, "title": title, "date": date, "thread": thread, "author": author}
    arguments: dict[str, str | list[str]] = {
        "source": table.name,
        "content_columns": [column.name for column in content],
        **{f"{role}_column": column.name for role, column in chosen.items() if column},
    }
    if condition := _condition(readable):
        arguments["condition"] = condition

    tokens = _tokens(sample, {*content, *filter(None, [title])}) if sample else None
    notes = [f"{counted(sample.table_rows, 'row')}, about {tokens:,} tokens."] if sample else []
    if hidden := [
        column.name
        for column in table.columns
        if column.holds_text
        and (secrets.has_secret_name(column) or column in candidates)
        and column not in texts
    ]:
        notes.append(f"Left out, in case they are secret: {', '.join(hidden)}.")
    if any(map(columns.is_email, texts)):
        notes.append("Its e-mail addresses will be sent to the embedding model, if you set one.")
    if scope and not scope.is_required:
        notes.append(f"A search that names scopes leaves out the rows with no {scope.name}.")
    if tenant and not scope:
        notes.append("It has no tenant key, so a search that names scopes leaves it out.")
    if scope and not scope.is_indexed:
        notes.append(f"To keep search fast: create index on {table.name} ({scope.quoted});")
    if reason := _why_seldom_searched(table, texts, sample.table_rows if sample else 0):
        return Proposal(table.name, arguments=arguments, notes=notes, left_out=reason)
    return Proposal(table.name, "watch", arguments, notes, _warning(table), tokens)


def judge_bucket(bucket: Bucket) -> Proposal:
    subject = f"bucket {bucket.name}"
    is_media = [kind.startswith(("image/", "video/", "audio/")) for kind in bucket.mime_types]
    if bucket.is_watched:
        return Proposal(subject, left_out="already watched")
    if secrets.is_secret_collection(snake_case(bucket.name)):
        return Proposal(subject, left_out="settings, logs or credentials")
    if all(is_media) and (is_media or _MEDIA_BUCKET.search(snake_case(bucket.name))):
        return Proposal(subject, left_out="pictures, video or sound")
    size = f"{'At least ' * bucket.has_more_objects}{counted(bucket.objects, 'object')}"
    note = f"{size}, not counted in tokens. Storage's policies decide who finds them."
    return Proposal(subject, "watch_bucket", {"bucket": bucket.name}, [note])


def _why_left_out(table: Table, texts: Sequence[Column]) -> str | None:
    key = [column for column in table.columns if column.is_key]
    key_types = KEY_TYPES if len(key) == 1 else (*KEY_TYPES, *DATE_TYPES, "bool", "enum")
    reasons = {
        "already watched": table.is_watched,
        "settings, logs or credentials": (
            _BOOKKEEPING.search(table.plain_name) or secrets.holds_secrets(table)
        ),
        "no text to search": (
            not texts
            or (all(map(columns.is_email, texts)) and not _PEOPLE.search(table.plain_name))
        ),
        "no primary key that a watch can use": not key or any(c.type not in key_types for c in key),
        "this role may not read it or add a trigger": not table.is_watchable,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _why_seldom_searched(table: Table, texts: Sequence[Column], rows: int) -> str | None:
    """Why users are unlikely to search this table, or None if they are likely to."""
    if any(column.is_searched or column.type == "tsvector" for column in table.columns):
        return None
    if _BY_THE_APP.search(table.plain_name) or first_named(table.columns, ["generated_at"]):
        return "written by the app"
    is_writing = not all(map(columns.is_short, texts)) or first_named(texts, HEADINGS)
    is_wanted = is_writing or _PEOPLE.search(table.plain_name) or rows > _MOST_IN_A_MENU
    return None if is_wanted and not _LOOKUP.search(table.plain_name) else "names or labels"


def _title(texts: Sequence[Column]) -> Column | None:
    """The title column: one with a usual name, or else a reference such as `invoice_number`."""
    numbers = (column for column in texts if column.plain_name.endswith("_number"))
    return first_named(texts, _TITLES) or next(numbers, None)


def _thread(table: Table, scope: Column | None) -> Column | None:
    keys = [column for column in columns.readable(table) if column.type in KEY_TYPES]
    parents = [
        column
        for column in tenants.parent_keys(table)
        if column.is_required and column != scope and column.parent not in (None, table.name)
    ]
    is_messages = _MESSAGES.search(table.plain_name) or _POSTS.search(table.plain_name)
    return first_named(keys, _THREADS) or (parents[0] if parents and is_messages else None)


def _condition(readable: Sequence[Column]) -> str:
    tests = dict.fromkeys(DATE_TYPES, "is null") | {"bool": "is not true"}
    return " and ".join(
        f"{column.quoted} {tests[column.type]}"
        for column in readable
        if column.type in tests and _REMOVED.fullmatch(column.plain_name)
    )


def _tokens(sample: Sample, indexed: set[Column]) -> int:
    values = (value for column in indexed for value in sample.values[column.name])
    in_sample = sum(estimate_tokens(start) * length / len(start) for start, length in values)
    return round(float(f"{in_sample * sample.table_rows / max(sample.rows, 1):.2g}"))


def _warning(table: Table) -> str | None:
    if not any(column.is_granted for column in table.columns):
        return "Users may not select from it, so they will get no hits."
    if not table.has_row_security:
        return "It has no row level security, so whoever may select from it will find every row."
    if not table.has_policy:
        return "It has no select policy, so users will get no hits."
    return None
