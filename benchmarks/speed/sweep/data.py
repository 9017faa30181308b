"""The sweep's databases: a code project and a table of short rows, with and without vectors."""

from benchmarks.speed import projects
from benchmarks.speed.corpus import Corpus
from benchmarks.speed.lab import Lab
from benchmarks.speed.space import Space, embed
from benchmarks.speed.tickets import TEAM, Prose, index_tickets
from benchmarks.speed.wheels import python_files
from groundwell.admin.database import Connection
from groundwell.engine.models.spec import ModelSpec

# No other measure uses this package, so nothing was tuned on it.
PACKAGE = "nova==30.0.0"
FILE = "nova/block_device.py"
"""A file that both databases hold."""
MODEL = str(ModelSpec.parse("local"))
RECIPE = "topics"
SIZES = {"small": 1, "large": 100}

_FILES = 6
_ROWS = 500
_SETUP = f"""
select groundwell.define_recipe(name => '{RECIPE}', description => 'Two topics.', topics => '[
  {{"name": "moves", "query": "live migration between hosts"}},
  {{"name": "disks", "query": "attach a volume"}}]');
create table full_text_files (
  like project_files including all,
  words tsvector generated always as (to_tsvector('english', content)) stored);
create index on full_text_files using gin (words)"""


def source_files(lab: Lab) -> dict[str, str]:
    files = python_files(PACKAGE, lab.cache)
    return {path: text for path, text in files.items() if "/tests/" not in path}


def prose(lab: Lab) -> Prose:
    corpus = Corpus(list(source_files(lab).items()), held_out=[])
    return Prose.of(corpus, lab.cache / "wheels" / PACKAGE)


def database(lab: Lab, times: int) -> str:
    def fill(connection: Connection) -> None:
        files = source_files(lab)
        others, count = [path for path in files if path != FILE], _FILES * times - 1
        paths = [FILE, *(others[n * len(others) // count] for n in range(count))]
        project = projects.add_project(connection, "sweep")
        projects.index_files(connection, project, [(path, files[path]) for path in paths])
        index_tickets(connection, prose(lab), _ROWS * times)
        connection.execute(_SETUP)

    return lab.database(f"sweep_{times}", None, fill)


def with_vectors(lab: Lab, times: int) -> str:
    """A copy in which the rows have vectors, and the local model embeds the queries."""

    def fill(connection: Connection) -> None:
        space = Space(embed(list(prose(lab).rows(_ROWS)), lab.cache))
        connection.execute("select groundwell.set_model('knowledge', %s)", [MODEL])
        projects.store_vectors(connection, TEAM, space.copies_at_real_width)

    return lab.database(f"sweep_{times}_vectors", lambda: database(lab, times), fill)
