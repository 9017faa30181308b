"""Formats the proposed watches as a SQL file."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_HEADER = (
    "Written by `groundwell suggest`. Delete the calls that you do not want, and run the rest "
    "after `groundwell db migrate`. A call holds up writes to its table while it queues the rows."
)


@dataclass(frozen=True)
class Proposal:
    subject: str
    function: str | None = None
    """`watch` or `watch_bucket`. None for what is left out."""
    arguments: dict[str, str | list[str]] = field(default_factory=dict)
    """The call's arguments. A table that is left out has them too, for a commented-out call."""
    notes: list[str] = field(default_factory=list)
    warning: str | None = None
    tokens: int | None = None
    left_out: str | None = None
    """Why no watch is proposed, or None if one is."""


def as_migration(proposals: Sequence[Proposal]) -> str:
    calls = [proposal for proposal in proposals if proposal.function]
    tokens = sum(proposal.tokens or 0 for proposal in calls)
    total = f"The tables below have about {tokens:,} tokens to embed."
    blocks = [_comment(_HEADER, total) if calls else _comment("There is nothing new to watch.")]
    blocks += map(_call, calls)
    blocks += _left_out(proposals)
    return "\n\n".join(blocks)


def _call(proposal: Proposal) -> str:
    warning = [f"WARNING: {proposal.warning}"] if proposal.warning else []
    comment = _comment(f"{proposal.subject}: {' '.join(proposal.notes)}", *warning)
    arguments = ",\n  ".join(_arguments(proposal))
    return f"{comment}\nselect groundwell.{proposal.function}(\n  {arguments});"


def _arguments(proposal: Proposal) -> list[str]:
    return [f"{name} => {_literal(value)}" for name, value in proposal.arguments.items()]


def _left_out(proposals: Sequence[Proposal]) -> Iterator[str]:
    for reason in dict.fromkeys(filter(None, (proposal.left_out for proposal in proposals))):
        group = [proposal for proposal in proposals if proposal.left_out == reason]
        if group[0].arguments:
            # Write each call as a one-line SQL comment. `_literal` escapes line breaks, so no name
            # can end the comment.
            calls = (f"-- select groundwell.watch({', '.join(_arguments(p))});" for p in group)
            yield "\n".join([f"-- Left out ({reason}). Uncomment any that users search.", *calls])
        else:
            yield _comment(f"Left out ({reason}): {', '.join(p.subject for p in group)}.")


def _comment(*paragraphs: str) -> str:
    """Wrap text as SQL comments. Wrapping replaces line breaks, so no name can end a comment."""
    lines = (
        line for text in paragraphs for line in textwrap.wrap(text, 97, break_on_hyphens=False)
    )
    return "\n".join(f"-- {line}" for line in lines)


def _literal(value: str | list[str]) -> str:
    if isinstance(value, list):
        return f"array[{', '.join(map(_literal, value))}]"
    if value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    # Escape control characters in a name, so that printing the SQL cannot control the terminal.
    escaped = (c if c.isprintable() and c not in "'\\" else f"\\U{ord(c):08x}" for c in value)
    return f"E'{''.join(escaped)}'"
