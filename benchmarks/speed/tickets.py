"""Tables of short English rows, and questions about them."""

import ast
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from benchmarks.speed import projects
from benchmarks.speed.corpus import DOCUMENTED, Corpus
from benchmarks.speed.lab import Lab
from groundwell.admin.database import Connection

TEAM = str(UUID(int=1))
WORDS_A_ROW = 35

WATCH = "select groundwell.watch('tickets', 'knowledge', 'team', 'body')"
FULL_TEXT_TABLE = """
create table full_text (
  like tickets including all,
  words tsvector generated always as (to_tsvector('english', body)) stored);
create index on full_text using gin (words)
"""
_SENTENCE = re.compile(r"\b[A-Z][a-z]*(?:,?\s+[A-Za-z]+){5,40}\.")


@dataclass(frozen=True)
class Prose:
    """Sentences from the docstrings of public packages."""

    sentences: list[list[str]]
    held_out: list[list[str]]

    @classmethod
    def of(cls, corpus: Corpus, cache: Path) -> "Prose":
        kept = cache / "sentences.txt"
        if not kept.exists():
            found = {
                " ".join(sentence.split())
                for _, text in corpus.files
                for node in ast.walk(ast.parse(text))
                if isinstance(node, DOCUMENTED)
                for sentence in _SENTENCE.findall(ast.get_docstring(node) or "")
            }
            kept.write_text("\n".join(sorted(found)))
        sentences = [line.split() for line in kept.read_text().splitlines()]
        random.Random(0).shuffle(sentences)
        return cls(sentences[500:], sentences[:500])

    def rows(self, count: int, words: int = WORDS_A_ROW) -> Iterator[str]:
        """Texts for `count` rows, each a different random draw of whole sentences."""
        chance = random.Random(count)
        for _ in range(count):
            row: list[str] = []
            while len(row) < words - 6:
                row += chance.choice(self.sentences)
            yield " ".join(row)

    def questions(self, count: int) -> list[str]:
        """The first four longer words of sentences that no row holds."""
        longer = ([w.strip(".,") for w in words if len(w) > 4] for words in self.held_out)
        return [" ".join(words[:4]) for words in longer if len(words) >= 4][:count]


def create_tickets(connection: Connection, prose: Prose, rows: int, teams: int = 1) -> None:
    """Creates and fills the tickets table. The benchmark's user is a member of every team."""
    connection.execute(Path(__file__).with_name("tickets.sql").read_bytes())
    for team in range(teams):
        connection.execute(
            "insert into members values (%s, %s)", [UUID(int=1 + team), projects.USER]
        )
    with connection.cursor().copy("copy tickets (team, body) from stdin") as copy:
        for place, body in enumerate(prose.rows(rows)):
            copy.write_row((UUID(int=1 + place % teams), body))


def index_tickets(connection: Connection, prose: Prose, rows: int, teams: int = 1) -> None:
    """The tickets indexed by keyword, beside a copy with PostgreSQL's own full-text index."""
    create_tickets(connection, prose, rows, teams)
    connection.execute(WATCH)
    projects.index_queued(connection, "knowledge")
    connection.execute(FULL_TEXT_TABLE + "; insert into full_text select * from tickets")


def ticket_database(lab: Lab, rows: int, teams: int = 1) -> str:
    def fill(connection: Connection) -> None:
        index_tickets(connection, Prose.of(lab.corpus, lab.cache), rows, teams)

    return lab.database(f"tickets_{rows}_{teams}", None, fill)
