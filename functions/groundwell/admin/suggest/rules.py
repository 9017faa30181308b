"""Chooses the arguments of a table's or a bucket's watch, or says why it should have none."""

import re
from collections import Counter
from collections.abc import Sequence

from groundwell.admin.suggest import columns, secrets
from groundwell.admin.suggest.catalog import Bucket, Column, Sample, Table, snake_case
from groundwell.admin.suggest.columns import DATE_TYPES, KEY_TYPES, first_named
from groundwell.admin.suggest.migration import Proposal
from groundwell.text.labels import counted
from groundwell.tokens import estimate_tokens

_BOOKKEEPING = re.compile(
    r"(^|_)(invitation|invite|log|audit|config|configuration|setting"
    r"|billing|subscription|migration|webhook|permission|role)s?$|^(billing|stripe|audit)_"
)
_MEDIA_BUCKET = re.compile(r"(^|_)(avatar|image|photo|picture|logo|icon|thumbnail|video|audio)s?$")
_MESSAGES = re.compile(r"(^|_)(messages?|comments?|reply|replies)$")
_TENANT = re.compile(r"(tenant|org|organi[sz]ation|team|workspace|account)_id")
_PERSON = re.compile(r"(^|_)(user|owner|author|sender|recipient|profile|member)(_id)?$|_by$")
_THREADS = ("thread_id", "conversation_id", "chat_id", "channel_id", "room_id")
_AUTHORS = (
    *("author_name", "sender_name", "role", "author", "sender"),
    *("author_id", "sender_id", "user_id", "profile_id", "created_by"),
)
# A person's `title` is their job, so a surname comes before it.
_TITLES = (
    *("full_name", "last_name", "title", "subject", "headline", "name", "display_name"),
    *("question", "label", "file_name", "filename", "username"),
)
# Not updated_at: a change to the date would index the row again at every write.
_DATES = (
    *("date", "published_at", "occurred_at", "sent_at"),
    *("created_at", "inserted_at", "created", "created_on", "timestamp"),
)
_REMOVED = re.compile(r"(is_)?(deleted|removed|trashed|discarded|archived)(_at|_on)?")


def find_tenant(tables: Sequence[Table]) -> str | None:
    """One kind of tenant for all the tables, because equal keys of two kinds would be one scope.

    It is the one that the most policies read. A column with a tenant's usual name needs no policy;
    any other needs two, since one table's policy often reads a mere parent row.
    """
    keys = [column for table in tables for column in _tenant_keys(table)]
    uses = Counter(map(_kind, keys))
    policies = Counter(_kind(column) for column in keys if column.is_in_policy)
    named = {_kind(column) for column in keys if _TENANT.fullmatch(column.plain_name)}
    kinds = [kind for kind in uses if kind in named or policies[kind] > 1]
    return max(kinds, key=lambda kind: (policies[kind], uses[kind]), default=None)


def judge_table(table: Table, tenant: str | None, sample: Sample | None) -> Proposal:
    values = sample.values if sample else {}
    candidates = columns.texts(table)
    texts = [c for c in candidates if columns.is_writing(c, [v for v, _ in values.get(c.name, [])])]
    if reason := _why_left_out(table, texts):
        return Proposal(table.name, left_out=reason)

    readable = columns.readable(table)
    scope = _scope(table, tenant)
    date = first_named((c for c in readable if c.type in DATE_TYPES), _DATES)
    title = None if _is_messages(table) else first_named(texts, _TITLES)
    thread = _thread(table, scope) if date and not title else None
    author = first_named(readable, _AUTHORS) if thread else None
    # A surname stays in the text too, beside the first name.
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
    if scope and not scope.is_indexed:
        notes.append(f"To keep search fast: create index on {table.name} ({scope.quoted});")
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
        "no text to search": not texts,
        "no primary key that a watch can use": not key or any(c.type not in key_types for c in key),
        "this role may not read it or add a trigger": not table.is_watchable,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _tenant_keys(table: Table) -> list[Column]:
    """A row whose scope is null would not be indexed, so the column must be required."""
    return [
        column
        for column in columns.readable(table)
        if column.is_required
        and column.type in KEY_TYPES
        and (column.parent or column.plain_name.endswith("_id"))
        and not _is_person(column)
    ]


def _kind(column: Column) -> str:
    return column.parent or column.plain_name


def _is_person(column: Column) -> bool:
    return column.parent == "auth.users" or bool(_PERSON.search(column.plain_name))


def _is_messages(table: Table) -> bool:
    return bool(_MESSAGES.search(table.plain_name))


def _scope(table: Table, tenant: str | None) -> Column | None:
    key = [column for column in table.columns if column.is_key]
    if table.name == tenant and len(key) == 1:
        return key[0]
    return next((column for column in _tenant_keys(table) if _kind(column) == tenant), None)


def _thread(table: Table, scope: Column | None) -> Column | None:
    keys = [column for column in columns.readable(table) if column.type in KEY_TYPES]
    parents = [c for c in _tenant_keys(table) if c != scope and c.parent not in (None, table.name)]
    return first_named(keys, _THREADS) or (parents[0] if parents and _is_messages(table) else None)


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
