"""Recipes, and where a payload's budget went, for a terminal."""

from collections import defaultdict

from rich.table import Table
from rich.text import Text

from groundwell.api.context import ContextReply, Manifest, ManifestEntry, RecipesReply
from groundwell.cli import terminal
from groundwell.cli.terminal import line
from groundwell.text.labels import counted

_BAR_WIDTH = 60
_SHARE_WIDTH = 12
_COLOURS = {"record": "cyan", "passage": "magenta"}


def show_recipes(reply: RecipesReply) -> None:
    if not reply.recipes:
        terminal.show("There are no recipes. `groundwell.define_recipe` in SQL adds one.")
    for number, recipe in enumerate(reply.recipes):
        if number:
            terminal.show("")
        terminal.show(
            Text.assemble(line(recipe.name, "bold cyan"), (f"  {recipe.budget:,} tokens", "dim")),
            line(f"  {recipe.description}"),
        )
        for each in recipe.params:
            kind = each.type if each.required else f"{each.type}, optional"
            flag = line(f"  --param {each.name}=<{kind}>  ", "bold")
            terminal.show(Text.assemble(flag, line(each.description, "dim")))
        if recipe.topics:
            terminal.show(line(f"  Searches: {', '.join(recipe.topics)}", "dim"))


def show_budget(reply: ContextReply) -> None:
    manifest = reply.manifest
    terminal.show(_budget_bar(manifest), "", _shares(manifest))
    records = _grouped([entry for entry in manifest.dropped if entry.kind == "record"], "name")
    notes = [
        f"Cut {sum(cut.tokens for cut in cuts):,} tokens from {name}: "
        + ", ".join(dict.fromkeys(str(cut.section or cut.reason) for cut in cuts))
        for name, cuts in records.items()
    ]
    passages = _grouped([entry for entry in manifest.dropped if entry.kind == "passage"], "reason")
    notes += [
        f"Left out {counted(len(entries), 'passage')}: {reason}"
        for reason, entries in passages.items()
    ]
    if manifest.missing:
        notes.append(f"Missing: {', '.join(manifest.missing)}")
    if notes:
        terminal.show("", *(line(note, "dim") for note in notes))


def _budget_bar(manifest: Manifest) -> Text:
    def cells(tokens: int) -> int:
        return min(_BAR_WIDTH, round(_BAR_WIDTH * tokens / manifest.budget))

    records = cells(sum(entry.tokens for entry in manifest.included if entry.kind == "record"))
    used = cells(manifest.tokens)
    return Text.assemble(
        ("█" * records, _COLOURS["record"]),
        ("▓" * (used - records), _COLOURS["passage"]),
        ("░" * (_BAR_WIDTH - used), "dim"),
        f" {manifest.tokens:,} of {manifest.budget:,} tokens",
    )


def _shares(manifest: Manifest) -> Table:
    """One row for each record, and one for each topic's passages."""
    rows: list[tuple[str, str, int, str]] = [
        (entry.kind, entry.name, entry.tokens, "always included")
        for entry in manifest.included
        if entry.kind == "record"
    ]
    passages = [entry for entry in manifest.included if entry.kind == "passage"]
    for topic, entries in _grouped(passages, "topic").items():
        others = len({entry.name for entry in entries}) - 1
        sources = entries[0].name + (f" and {others:,} more" if others else "")
        rows.append(("passage", topic, sum(entry.tokens for entry in entries), sources))
    largest = max((tokens for _, _, tokens, _ in rows), default=0) or 1
    table = terminal.table("Record or topic", "Tokens", "", "From", numeric=("Tokens",))
    for kind, name, tokens, sources in rows:
        bar = Text("━" * max(1, round(_SHARE_WIDTH * tokens / largest)), _COLOURS[kind])
        table.add_row(line(name, _COLOURS[kind]), f"{tokens:,}", bar, line(sources, "dim"))
    return table


def _grouped(entries: list[ManifestEntry], field: str) -> dict[str, list[ManifestEntry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[str(getattr(entry, field))].append(entry)
    return groups
