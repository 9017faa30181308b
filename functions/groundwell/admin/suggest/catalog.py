"""What the database says about an app's tables and buckets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import psycopg
from psycopg import sql
from psycopg.rows import dict_row

from groundwell.admin.database import Connection
from groundwell.admin.schema_transaction import SchemaSession
from groundwell.admin.scripts import available_apps, load_scripts
from groundwell.resources import resource_path

TEXT_TYPES = ("text", "varchar", "citext")
STRUCTURED_TYPES = ("json", "jsonb", "_text", "_varchar")

_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 1000
_MOST_ROWS_COUNTED = 10_000
_CREATE_TABLE = re.compile(r"^create table (?:if not exists )?(public\.\w+)", re.MULTILINE)
# Matches the schemas that belong to PostgreSQL, Supabase or Groundwell, and so not to the app.
_NOT_THE_APPS = (
    "^(pg_|_|groundwell|supabase_|graphql|pgsodium)"
    "|^(information_schema|auth|storage|extensions|net|cron|vault|realtime|pgbouncer|pgmq)$"
)
_TABLES = """
select c.oid, format('%%I.%%I', n.nspname, c.relname) as name, c.relname as bare_name,
  c.reltuples::bigint as estimated_rows, c.relrowsecurity as has_row_security,
  exists (select from pg_policy where polrelid = c.oid and polcmd in ('r', '*')) as has_policy,
  has_table_privilege(c.oid, 'trigger') and has_table_privilege(c.oid, 'select') as is_watchable
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where n.nspname !~ %s and not c.relispartition
  and (c.relkind = 'p' or c.relkind = 'r' and not c.relhassubclass)
  and not exists (
    select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e')
order by n.nspname, c.relname
"""
_COLUMNS = """
select a.attrelid, a.attname as name, quote_ident(a.attname) as quoted, a.attnotnull as is_required,
  case when base.typtype = 'e' then 'enum' else base.typname::text end as type,
  (select min(format('%%I.%%I', n.nspname, r.relname))
    from pg_constraint k join pg_class r on r.oid = k.confrelid
    join pg_namespace n on n.oid = r.relnamespace
    where k.conrelid = a.attrelid and k.contype = 'f' and k.conkey = array[a.attnum]
      and not r.relispartition) as parent,
  exists (select from pg_constraint k where k.conrelid = a.attrelid and k.contype = 'f'
    and k.conkey = array[a.attnum] and to_regclass('auth.users') in (
      select k.confrelid union all
      select confrelid from pg_constraint
      where conrelid = k.confrelid and contype = 'f' and conkey = k.confkey)) as references_user,
  exists (select from pg_depend d
    where d.refclassid = 'pg_class'::regclass and d.refobjid = a.attrelid
      and d.refobjsubid = a.attnum and (d.classid, d.objid) in (
        select 'pg_attrdef'::regclass, generated.oid from pg_attrdef generated
        join pg_attribute v on (v.attrelid, v.attnum) = (adrelid, adnum)
        where adrelid = a.attrelid and v.atttypid = 'tsvector'::regtype
        union all
        select 'pg_class'::regclass, indexrelid from pg_index
        join pg_opclass o on o.oid = any(indclass)
        where indrelid = a.attrelid and o.opcname ~ 'tsvector|trgm|pgroonga')) as is_searched,
  exists (select from pg_constraint
    where conrelid = a.attrelid and contype = 'p' and a.attnum = any(conkey)) as is_key,
  exists (select from pg_constraint
    where conrelid = a.attrelid and contype = 'c' and conkey = array[a.attnum]
      and pg_get_constraintdef(oid) like '%%= ANY (%%') as has_fixed_values,
  exists (select from pg_index where indrelid = a.attrelid and indkey[0] = a.attnum) as is_indexed,
  exists (select from pg_depend d join pg_policy p on p.oid = d.objid
    where d.classid = 'pg_policy'::regclass and p.polrelid = a.attrelid
      and d.refobjid = a.attrelid and d.refobjsubid = a.attnum) as is_in_policy,
  exists (select from pg_roles r where r.rolname in ('anon', 'authenticated')
    and has_column_privilege(r.oid, a.attrelid, a.attnum, 'select')) as is_granted
from pg_attribute a
join pg_type t on t.oid = a.atttypid
join pg_type base on base.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
where a.attrelid = any(%s::oid[]) and a.attnum > 0 and not a.attisdropped
order by a.attrelid, a.attnum
"""
_BUCKETS = """
select b.id as name, coalesce(b.allowed_mime_types, found.types, '{}') as mime_types, found.objects
from storage.buckets b, lateral (
  select count(*) as objects, array_agg(distinct coalesce(metadata ->> 'mimetype', '')) as types
  from (select metadata from storage.objects where bucket_id = b.id limit %s) first_objects) found
order by b.id
"""
_WATCHED = "select source::oid, storage_bucket from groundwell.watches"


@dataclass(frozen=True)
class Column:
    name: str
    quoted: str
    type: str
    """As in pg_type, where an array's name starts with `_`. Any enumeration is `enum`."""
    parent: str | None
    """The table that it references."""
    references_user: bool
    """Whether it references `auth.users`, or a table such as `profiles` that has the same keys."""
    is_searched: bool
    """Whether a generated tsvector or a text search index of the app's reads it."""
    is_required: bool
    is_key: bool
    is_indexed: bool
    is_in_policy: bool
    is_granted: bool
    """Whether users may select it."""
    has_fixed_values: bool

    @property
    def plain_name(self) -> str:
        return snake_case(self.name)

    @property
    def holds_text(self) -> bool:
        return self.type in (*TEXT_TYPES, *STRUCTURED_TYPES)


@dataclass(frozen=True)
class Table:
    oid: int
    name: str
    """With its schema, and quoted where SQL needs it."""
    bare_name: str
    estimated_rows: int
    has_row_security: bool
    has_policy: bool
    is_watchable: bool
    is_watched: bool
    columns: list[Column] = field(default_factory=list)

    @property
    def plain_name(self) -> str:
        return snake_case(self.bare_name)


@dataclass(frozen=True)
class Bucket:
    name: str
    mime_types: list[str]
    """The MIME types that the bucket allows or, if it sets no list, those of its objects."""
    objects: int
    is_watched: bool

    @property
    def has_more_objects(self) -> bool:
        return self.objects == _MOST_ROWS_COUNTED


@dataclass(frozen=True)
class Sample:
    table_rows: int
    rows: int
    values: dict[str, list[tuple[str, int]]]
    """By column, the start and the whole length of each value that is not empty."""


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\s-]+", "_", name).lower()


def read_tables(database: Connection) -> list[Table]:
    cursor = database.cursor(row_factory=dict_row)
    watched, ours = dict(_watches(database)), _tables_of_installed_apps(database)
    tables = {
        row["oid"]: Table(**row, is_watched=row["oid"] in watched)
        for row in cursor.execute(_TABLES, [_NOT_THE_APPS])
        if row["name"] not in ours
    }
    for row in cursor.execute(_COLUMNS, [list(tables)]):
        table = tables[row.pop("attrelid")]
        table.columns.append(Column(**row))
    return list(tables.values())


def read_buckets(database: Connection) -> list[Bucket]:
    if not _exists(database, "storage.buckets"):
        return []
    watched = {bucket for _, bucket in _watches(database)}
    rows = database.cursor(row_factory=dict_row).execute(_BUCKETS, [_MOST_ROWS_COUNTED])
    return [Bucket(**row, is_watched=row["name"] in watched) for row in rows]


def read_sample(database: Connection, table: Table, columns: Sequence[Column]) -> Sample | None:
    """Read a sample of the columns' values. None if the table is locked, slow or not readable."""
    if not columns:
        return None
    source = sql.SQL(table.name)
    is_large = table.estimated_rows > _MOST_ROWS_COUNTED
    percent = 100 * _MOST_ROWS_COUNTED / table.estimated_rows if is_large else 100
    pairs = sql.SQL(", ").join(
        sql.SQL("left({0}::text, {1}), length({0}::text)").format(
            sql.Identifier(column.name), _SAMPLE_CHARACTERS
        )
        for column in columns
    )
    # Choose the rows first and read their values afterwards, since a value may be megabytes long.
    query = sql.SQL(
        "select {} from (select * from {} tablesample system ({}) repeatable (0) "
        "order by md5(ctid::text) limit {}) chosen"
    ).format(pairs, source, percent, _SAMPLE_ROWS)
    try:
        with database.transaction():
            rows = database.execute(query).fetchall()
            count = sql.SQL("select count(*) from {}").format(source)
            total = table.estimated_rows if is_large else next(database.execute(count))[0]
    except psycopg.Error:
        return None
    values = {
        column.name: [(row[2 * place], row[2 * place + 1]) for row in rows if row[2 * place]]
        for place, column in enumerate(columns)
    }
    return Sample(total, len(rows), values)


def _exists(database: Connection, table: str) -> bool:
    return bool(database.execute("select where to_regclass(%s) is not null", [table]).rowcount)


def _watches(database: Connection) -> list[tuple[int, str | None]]:
    return database.execute(_WATCHED).fetchall() if _exists(database, "groundwell.watches") else []


def _tables_of_installed_apps(database: Connection) -> set[str]:
    installed = {entry.name for entry in SchemaSession(database).read_ledger()}
    root = resource_path("sql")
    scripts = [each for each in load_scripts(root, available_apps(root)) if each.name in installed]
    return {name for script in scripts for name in _CREATE_TABLE.findall(script.text)}
