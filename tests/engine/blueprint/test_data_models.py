"""Tables as the migrations leave them, and the models of ORMs. The projects are fictional."""

import pytest

from groundwell.engine.blueprint.drawing import draw
from groundwell.engine.store.project_map import File, read_project_map
from groundwell.engine.store.rpc import Rpc
from tests.support.projects import Project

# By folder: its files, and the lines of its data models.
CASES = {
    "changes": (
        {
            "migrations/1_init.sql": (
                "create table todos (id uuid primary key, title text);\n"
                "create table legacy (id int);\ncreate function old_count() returns int as $$ $$;"
            ),
            "migrations/2_change.sql": (
                "alter table todos add column done boolean;\n"
                "alter table public.todos rename column title to name;\ndrop table legacy;\n"
                "drop function if exists old_count();\ncreate temp table scratch (id int);"
            ),
            "migrations/10_later.sql": 'ALTER TABLE ONLY "todos" RENAME name TO "label";',
        },
        ["changes/migrations/: table todos(id, label, done)"],
    ),
    "keys": (
        {
            "migrations/1/migration.sql": (
                "create table a (id int, key varchar(9), unique (id));\n"
                "create table gone (id int);\n"
                "create table b (x int references a, y int, z int references a, w int references "
                "gone, note text default 'references a', "
                "constraint k foreign key (y) references a);"
            ),
            "migrations/2/migration.sql": (
                "alter table a rename to owners;\ndrop table if exists other, gone cascade;\n"
                "do $$ begin alter table b drop constraint b_z_fkey, drop note; end $$;\n"
                "create table if not exists b (unused int);\nalter table b set schema shop;"
            ),
        },
        ["keys/migrations/: table owners(id, key); table shop.b(x -> owners, y -> owners, z, w)"],
    ),
    "goose": (
        {
            "migrations/1_a.sql": (
                "-- +goose Up\ncreate table c (id int);\n-- +goose Down\ndrop table c;"
            ),
            "migrations/2_b.up.sql": "create table d (id int);",
            "migrations/3_b.down.sql": "drop table d;",
        },
        ["goose/migrations/: table c(id); table d(id)"],
    ),
    "mysql": (
        {
            "V1__init.sql": "CREATE TABLE `e` (`id` int, `a` int, KEY `by_a` (`a`));",
            "V1_1__move.sql": (
                "RENAME TABLE e TO f;\nALTER TABLE f CHANGE `a` `b` int, DROP KEY by_a;"
            ),
        },
        ["mysql/: table f(id, b)"],
    ),
    "baseline": (
        {"schema.sql": "create table g (id int);", "migrations/1.sql": "alter table g add n int;"},
        ["baseline/migrations/: table g(id, n)"],
    ),
    "snapshot": (
        {
            "schema.sql": "create table h (id int, n int);",
            "migrations/1.sql": "create table h_copy (id int);\nalter table h add n int;",
        },
        ["snapshot/schema.sql: table h(id, n)"],
    ),
    "dialects": (
        {
            "migration/mysql/1.sql": "create table only_mysql (id int);",
            "migration/sqlite/1.sql": "create table i (id int);\ncreate table unused (id int);",
            "migration/sqlite/LATEST.sql": "create table i (id int);",
        },
        [
            "dialects/migration/mysql/: table only_mysql(id)",
            "dialects/migration/sqlite/LATEST.sql: table i(id)",
        ],
    ),
    "prisma": (
        {"schema.prisma": "model User {\n  id String @id\n  boss User?\n}\nenum Role {\n  A\n}\n"},
        ["prisma/schema.prisma: User(id, boss -> User)"],
    ),
    "drizzle": (
        {
            "schema.ts": (
                "export const posts = pgTable('posts', { id: text('id'), title: text('title') });\n"
                "export const likes = pgTable('likes', (t) => ({\n"
                "  postId: t.text().references(() => posts.id),\n})).enableRLS();\n"
            )
        },
        ["drizzle/schema.ts: posts(id, title); likes(postId -> posts)"],
    ),
    "alchemy": (
        {
            "models.py": (
                "class Pet(Base):\n    owner_id = Column(Integer, ForeignKey('people.id'))\n"
            )
        },
        ["alchemy/models.py: Pet(owner_id -> people)"],
    ),
    "go": (
        {"a.go": "package a\n\ntype Link struct {\n\turl, title string\n\tprivate bool\n}\n"},
        ["go/a.go: Link(url, title, private)"],
    ),
    "ef": (
        {
            "Db.cs": (
                "public class Db { public DbSet<Bun> Buns; }\npublic class Bun { public int Id; }"
            )
        },
        ["ef/Db.cs: Bun(Id)"],
    ),
}


@pytest.fixture(scope="module")
def project_map(shared_api):
    files = {
        f"{name}/{path}": text for name, (own, _) in CASES.items() for path, text in own.items()
    }
    return read_project_map(Rpc.as_service(shared_api.settings), Project(shared_api, files).id)


@pytest.mark.parametrize("folder", CASES)
def test_data_models_are_as_they_are_now(project_map, folder):
    section = draw(project_map, 8000, folder).text.partition("## Data models\n")[2]
    assert section.partition("\n\n")[0].splitlines() == [f"- {line}" for line in CASES[folder][1]]


def test_what_a_migration_dropped_is_named_nowhere(project_map):
    text = draw(project_map, 8000).text
    assert "todos" in text
    assert [name for name in ("legacy", "old_count", "scratch", "gone") if name in text] == []


def test_no_table_is_listed_while_one_of_its_migrations_is_pending(project_map):
    pending = File("changes/migrations/11_next.sql", "pending", None, None, 0)
    behind = project_map.model_copy(update={"files": [*project_map.files, pending]})
    text = draw(behind, 8000).text
    assert "todos" not in text
    assert "table owners" in text
