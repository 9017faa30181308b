"""Reads, as the database's owner, what the console offers in its menus. No hit comes from here."""

from typing import Any
from uuid import UUID

from psycopg import sql
from psycopg.rows import dict_row

from groundwell.admin.database import Connection

_MOST_CHOICES = 200

_TABLES = """
select distinct on (1) groundwell.table_name(w.source) as name, (
  select jsonb_agg(
    jsonb_build_object('name', attname, 'type', format_type(atttypid, null)) order by attnum)
  from pg_attribute where attrelid = w.source and attnum > 0 and not attisdropped) as columns
from groundwell.watches w join pg_class c on c.oid = w.source
where w.collection = %(collection)s and (w.scope_column is not null or %(scope)s::text is null)
order by 1
"""
_SOURCE_TYPES = """
select distinct d.source_type
from groundwell.documents d join groundwell.scopes s on s.id = d.scope_id
where s.collection = %(collection)s and (s.scope_key = %(scope)s or %(scope)s is null)
  and d.source_type is not null
order by 1
"""
_AGENTS = """
select a.name, a.instructions, a.search::text, a.recipe, a.model, coalesce(r.params, '[]') as params
from groundwell.agents a left join groundwell.recipes r on r.name = a.recipe
where a.search = '{}' or coalesce(a.search ->> 'collection', 'knowledge') = %(collection)s
order by 1
"""
_RECIPES = """
select name from groundwell.recipes
where scope_type is null or pg_input_is_valid(%(scope)s, scope_type)
"""
# Finds the table whose rows a recipe's parameter names. For p_campaign_id, it is the table that
# columns called campaign_id reference, if there is only one.
_REFERENCED_TABLES = """
with referenced as (
  select distinct p.name, k.confrelid, k.confkey[array_position(k.conkey, a.attnum)] as key_number
  from groundwell.recipes r, jsonb_to_recordset(r.params) p (name text, argument text)
  join pg_attribute a on a.attname = regexp_replace(p.argument, '^p_', '')
  join pg_constraint k on k.conrelid = a.attrelid
  where k.contype = 'f' and k.conparentid = 0 and a.attnum = any(k.conkey)
)
select r.name, r.confrelid::regclass::text as source,
  min(attname) filter (where attnum = r.key_number) as key,
  min(attname) filter (where attname in ('name', 'title')) as label,
  min(attname) filter (where attname in (
    select scope_column from groundwell.watches where collection = 'knowledge' and not is_bucket
  ) and attnum <> r.key_number) as scope
from referenced r join pg_attribute on attrelid = r.confrelid
where has_table_privilege(r.confrelid, 'select')
  and r.name in (select name from referenced group by 1 having count(*) = 1)
group by r.name, r.confrelid
"""
# Combines two change markers. The sequence moves as soon as a watched row is claimed. The
# statistics cover other columns, other tables, grants and policies, but can lag by ten seconds.
_REVISION = """
select concat_ws('.',
  pg_sequence_last_value('groundwell.job_versions'), sum(n_tup_ins + n_tup_upd + n_tup_del))
from pg_stat_all_tables where schemaname not in ('groundwell', 'cron', 'net', 'pg_toast')
"""
_USERS = "select id::text, email from auth.users order by email, id limit %s"
_CLAIMS = """
select email, raw_app_meta_data as app_metadata, raw_user_meta_data as user_metadata, is_anonymous
from auth.users where id = %s
"""


def choices(database: Connection, collection: str, scope: str | None) -> dict[str, Any]:
    """The menus' choices for one scope or, with None, for the whole collection."""
    place = {"collection": collection, "scope": scope}
    return {
        "tables": _rows(database, _TABLES, place),
        "sourceTypes": [name for (name,) in database.execute(_SOURCE_TYPES, place)],
        "agents": _rows(database, _AGENTS, place),
        "recipes": [name for (name,) in database.execute(_RECIPES, place)],
        "params": {
            table["name"]: _referenced_rows(database, table, scope)
            for table in _rows(database, _REFERENCED_TABLES)
        },
    }


def _referenced_rows(
    database: Connection, table: dict[str, Any], scope: str | None
) -> list[dict[str, Any]]:
    """Each row's key and name; none if there are too many for a menu."""
    condition: sql.Composable = sql.SQL("true")
    if table["scope"] and scope is not None:
        condition = sql.SQL("{}::text = {}").format(sql.Identifier(table["scope"]), scope)
    query = sql.SQL("select {}::text as id, {}::text as name from {} where {} order by 2 limit {}")
    key, label = sql.Identifier(table["key"]), sql.Identifier(table["label"] or table["key"])
    rows = _rows(
        database, query.format(key, label, sql.SQL(table["source"]), condition, _MOST_CHOICES + 1)
    )
    return rows if len(rows) <= _MOST_CHOICES else []


def revision(database: Connection) -> str:
    """A text that changes when a search might give another reply."""
    [(marker,)] = database.execute(_REVISION)
    return str(marker)


def users(database: Connection) -> list[dict[str, Any]]:
    return _rows(database, _USERS, [_MOST_CHOICES])


def user_claims(database: Connection, user: UUID) -> dict[str, Any]:
    """What Supabase Auth copies from `auth.users` into a token. Policies may read these."""
    rows = _rows(database, _CLAIMS, [user])
    return {name: value for row in rows for name, value in row.items() if value is not None}


def _rows(
    database: Connection, query: str | sql.Composed, parameters: Any = None
) -> list[dict[str, Any]]:
    return database.cursor(row_factory=dict_row).execute(query, parameters).fetchall()
