-- Which watched tables a request covers, and whether each can be searched.

-- The keys as a scope column of this type would print them: '007' is '7' for an integer. Keys that
-- the type cannot hold are left out, since the tables of one collection may differ in type.
create or replace function groundwell.scope_keys_of(p_type regtype, p_keys text[])
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if p_type = 'uuid'::regtype then
    return array(select k::uuid::text from unnest(p_keys) k where pg_input_is_valid(k, 'uuid'));
  elsif p_type = any('{smallint,integer,bigint}'::regtype[]) then
    return array(select k::bigint::text from unnest(p_keys) k where pg_input_is_valid(k, 'bigint'));
  end if;
  return array_remove(p_keys, null);
end;
$$;

-- Whether p_sources names the watch's table. A new table that has taken that table's name counts
-- too, even before the watch has moved to it.
create or replace function groundwell.is_among(p_watch groundwell.watches, p_sources jsonb)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (p_sources ? groundwell.table_name(p_watch.source)
    or p_sources ? groundwell.table_name(groundwell.successor(p_watch))) is true;
end;
$$;

create or replace function groundwell.check_sources(p_collection text, p_sources jsonb)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.refuse(
    format('sources names %L, which is not watched in %s.', left(named, 200), p_collection),
    'Give a watched table with its schema, as a hit''s source shows it: public.notes.')
  from jsonb_array_elements_text(p_sources) named
  where not exists (
    select from groundwell.watches w
    where collection = p_collection and groundwell.is_among(w, to_jsonb(named)));
end;
$$;

-- Checks a watch's health in full, for when it has no current row in prepared_watches. Returns null
-- if it is broken and p_role can select neither from its table nor from one that has taken its
-- name.
create or replace function groundwell.checked_table(p_watch groundwell.watches, p_role name)
returns groundwell.searched_table
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_table groundwell.searched_table;
  v_fault text := groundwell.watch_fault(p_watch);
begin
  v_table.watch := p_watch;
  if has_any_column_privilege(p_role, p_watch.source, 'select') is null
    and exists (select from pg_class where oid = p_watch.source)
  then
    -- The table is in this search's snapshot of pg_class, but no longer in the current catalog.
    v_table.fault := 'A watched table was dropped during this search. Search again.';
  elsif v_fault is null then
    v_table.is_logged := groundwell.logs_every_row(p_watch);
    v_table.pieces := groundwell.watch_pieces(p_watch, null);
  elsif groundwell.may_select(p_role, p_watch.source, '{}')
    or groundwell.may_select(p_role, groundwell.successor(p_watch), '{}')
  then
    v_table.fault := format('The watch on %s is broken (%s), so its documents are withheld. '
      'If this lasts, run `groundwell doctor`.',
      coalesce(groundwell.successor(p_watch), p_watch.source), v_fault);
  else
    return null;
  end if;
  return v_table;
end;
$$;

-- Why p_role may not search the table, or null if it may.
create or replace function groundwell.missing_grant(p_table groundwell.searched_table, p_role name)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select format('Role %s may not select %s of %s, so its documents are withheld. '
      'Grant SELECT on every watched column.',
      p_role, string_agg(quote_ident(c), ', '), groundwell.table_name((p_table.watch).source))
    from (select distinct unnest((p_table.pieces).watched_columns) order by 1) watched (c)
    where not groundwell.may_select(p_role, (p_table.watch).source, array[c])
    having count(*) > 0);
end;
$$;

-- The watched tables that a request names and that p_role may read. A request with no scope covers
-- everything for a user. For a role that bypasses row-level security it covers only tables without
-- a scope column, so that forgetting the scope never returns other tenants' rows.
create or replace function groundwell.searched_tables(
  p_collection text, p_role name, p_scope text, p_filters jsonb
)
returns groundwell.searched_table[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_sources jsonb := nullif(p_filters -> 'sources', 'null');
  v_keys text[] := case when p_scope is not null then array[p_scope] end;
  v_is_unscoped_only boolean := false;
  v_found record;
  v_table groundwell.searched_table;
  v_tables groundwell.searched_table[] := '{}';
begin
  if p_filters <> '{}' then
    perform groundwell.check_filters(p_filters);
  end if;
  if v_sources is not null then
    perform groundwell.check_sources(p_collection, v_sources);
  end if;
  if p_scope is not null and p_filters ->> 'scopes' is not null then
    perform groundwell.refuse('Both a scope and the filter scopes were given.', 'Give one.');
  elsif jsonb_typeof(p_filters -> 'scopes') = 'array' then
    v_keys := array(select jsonb_array_elements_text(p_filters -> 'scopes'));
  elsif p_scope is null and p_filters ->> 'scopes' is null then
    v_is_unscoped_only := (select rolbypassrls or rolsuper from pg_roles where rolname = p_role);
  end if;

  for v_found in
    select watch, pieces, (pieces).signature = signature as is_prepared,
      has_schema_privilege(p_role, schema_id, 'usage')
        and has_table_privilege(p_role, (watch).source, 'select') as is_granted,
      case when (watch).scope_column is null then v_keys is null
        else not v_is_unscoped_only end as fits_scopes
    from groundwell.signed_watches(p_collection)
    where v_sources is null or groundwell.is_among(watch, v_sources)
  loop
    continue when not v_found.fits_scopes and v_sources is null;
    if v_found.is_prepared then
      v_table := row(v_found.watch, null, null, null, null, null, true, v_found.pieces);
    else
      v_table := groundwell.checked_table(v_found.watch, p_role);
      continue when v_table is null;
    end if;

    if not v_found.fits_scopes then
      v_table.is_misnamed := true;
      v_table.fault := format(case when v_keys is null
        then '%s has a scope column, so the service key must name its scopes, or "all".'
        else '%s has no scope column, so a search of named scopes leaves it out. '
          'Search it without scopes.' end, groundwell.table_name((v_table.watch).source));
    elsif v_table.fault is null and v_found.is_granted is not true then
      -- A table that is closed to the role is mentioned only if the request names it.
      continue when v_sources is null
        and not groundwell.may_select(p_role, (v_table.watch).source, '{}');
      v_table.fault := groundwell.missing_grant(v_table, p_role);
    end if;
    if v_table.fault is null and v_keys is not null then
      v_table.scope_keys := groundwell.scope_keys_of((v_table.pieces).scope_type, v_keys);
      continue when v_table.scope_keys = '{}';
    end if;
    v_tables := v_tables || v_table;
  end loop;

  if cardinality(v_tables) = 0 then
    perform groundwell.collection_named(p_collection);
  end if;
  if p_filters ->> 'where' is not null then
    return groundwell.apply_where(p_role, v_tables, p_filters -> 'where');
  end if;
  return v_tables;
end;
$$;

select groundwell.grant_to_readers(array['groundwell.searched_tables']);
