"""Shares a budget among the blueprint's sections, and lays out what fits."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from groundwell.engine.wording import lines, most_that_fit, within
from groundwell.text.labels import counted, paragraphs
from groundwell.tokens import estimate_tokens

_ADVICE = "Raise the budget, or ask for one folder's blueprint."
_ROOM_FOR_DETAILS = 400


@dataclass(frozen=True)
class Entry:
    """The smallest thing that is shown or left out."""

    text: str
    kind: str
    """What to call it when it is left out, such as `route`."""
    group: str = ""
    """Entries of one group are shown together, after this text."""
    count: int = 1
    place: tuple[int, ...] = ()
    """Orders it within its group; without one, entries keep the order of their section."""


@dataclass(frozen=True)
class Section:
    title: str
    share: float
    """Its claim on the budget, relative to the others'. What it cannot use goes to them."""
    entries: Sequence[Entry]
    """The most informative first."""
    is_inline: bool = False
    """Whether a group is one line, rather than a heading with lines below it."""
    group_order: Sequence[str] = ()
    unlisted: Mapping[str, int] = field(default_factory=dict)
    """By kind, what has no entry at all, and so is left out whatever the budget."""


@dataclass(frozen=True)
class Page:
    text: str
    shown: list[Entry]
    omitted: dict[str, int]


def lay_out(head: str, sections: Sequence[Section], budget: int) -> Page:
    queue = _take_turns(sections, budget)
    totals: Counter[str] = Counter()
    for section in sections:
        totals.update(section.unlisted)
        for entry in section.entries:
            totals[entry.kind] += entry.count

    def page(count: int) -> Page:
        chosen: dict[int, list[Entry]] = defaultdict(list)
        left = totals.copy()
        for number, entry in queue[:count]:
            chosen[number].append(entry)
            left[entry.kind] -= entry.count
        parts = [_render(sections[number], chosen[number]) for number in sorted(chosen)]
        text = paragraphs(head, *parts, _left_out(+left, budget))
        omitted = {f"{kind}s": number for kind, number in (+left).items()}
        return Page(text, [entry for _, entry in queue[:count]], omitted)

    best = page(most_that_fit(len(queue), lambda count: page(count).text, budget))
    return Page(within(best.text, budget), best.shown, best.omitted)


def _take_turns(sections: Sequence[Section], budget: int) -> list[tuple[int, Entry]]:
    """Each entry's turn comes when its section has spent the least for its share."""
    turns = []
    for number, section in enumerate(sections):
        spent, groups = estimate_tokens(section.title), set()
        for entry in section.entries:
            spent += estimate_tokens(entry.text + entry.group * (entry.group not in groups))
            groups.add(entry.group)
            if spent > 2 * budget:
                break
            turns.append((spent / section.share, number, entry))
    return [(number, entry) for _, number, entry in sorted(turns, key=lambda turn: turn[:2])]


def _render(section: Section, entries: list[Entry]) -> str:
    groups: dict[str, list[str]] = {group: [] for group in section.group_order}
    groups |= {entry.group: [] for entry in entries}
    for entry in sorted(entries, key=lambda entry: entry.place):
        groups[entry.group].append(entry.text)
    rows = [section.title] if section.title else []
    for group, texts in groups.items():
        if texts and section.is_inline:
            rows.append(f"- {group}: {'; '.join(texts)}")
        elif texts:
            rows.append(lines([group, *texts]))
    return lines(rows)


def _left_out(left: Counter[str], budget: int) -> str:
    if not left:
        return ""
    if budget < _ROOM_FOR_DETAILS:
        return f"Left out: {counted(left.total(), 'item')}. Raise the budget."
    return f"Left out: {', '.join(counted(n, kind) for kind, n in left.items())}. {_ADVICE}"
