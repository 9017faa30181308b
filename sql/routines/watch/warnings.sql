-- Finds likely mistakes in a watch that are not errors. groundwell.watch and `doctor` report them.

-- Whether an index starts with the watch's scope column; true too if the watch needs none. With
-- p_ordered, the index must also give the scopes in order, which a hash index cannot, nor one with
-- another collation, operator class or place for nulls.
create or replace function groundwell.has_scope_index(
  p_watch groundwell.watches, p_ordered boolean default false
)
returns boolean
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select p_watch.scope_column is null or p_watch.is_bucket or exists (
    select from pg_index i
    join pg_attribute a on a.attrelid = i.indrelid and a.attnum = i.indkey[0]
    where i.indrelid = p_watch.source and a.attname = p_watch.scope_column and i.indpred is null
      and i.indisvalid and (not p_ordered or i.indcollation[0] = a.attcollation
        and pg_index_column_has_property(i.indexrelid, 1, 'orderable')
        -- Ascending with nulls last, or the reverse of that.
        and i.indoption[0] in (0, 3)
        and (select opcdefault from pg_opclass where oid = i.indclass[0])))
$$;

-- The table whose rows a watch's scopes are, as far as the schema tells: the end of the chain of
-- foreign keys from the scope column, or the table itself if that column is its key.
create or replace function groundwell.scope_parent(p_watch groundwell.watches)
returns regclass
language sql stable
set search_path = public, extensions, pg_temp
as $$
  with recursive chain (relation, attnum, depth) as (
    select attrelid, attnum, 0 from pg_attribute
    where attrelid = p_watch.source and attname = p_watch.scope_column
    union all
    select k.confrelid, k.confkey[array_position(k.conkey, c.attnum)], c.depth + 1
    from chain c, lateral (
      select * from pg_constraint
      where conrelid = c.relation and contype = 'f' and c.attnum = any(conkey)
      order by conparentid, cardinality(conkey), conname limit 1) k
    -- Limit the depth, because foreign keys can form a cycle.
    where c.depth < 10
  )
  select relation from chain where depth > 0 or p_watch.key_columns = array[p_watch.scope_column]
  order by depth desc limit 1
$$;

-- A warning if another watch's scopes are keys of a different table: scopes are compared as text,
-- so company 1 and deal 1 would be one scope. A UUID key and a numeric key cannot clash.
create or replace function groundwell.scope_clash(p_watch groundwell.watches)
returns text
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select format(
    'The scopes of %s are keys of %s, but those of %s are keys of %s. Equal keys are one scope.',
    p_watch.source, own_parent, w.source, other_parent)
  from groundwell.scope_parent(p_watch) own_parent, groundwell.watches w,
    groundwell.scope_parent(w) other_parent
  where w.collection = p_watch.collection and other_parent <> own_parent
    and not (
      select bool_or(atttypid = 'uuid'::regtype)
        and bool_or(atttypid = any('{smallint,integer,bigint}'::regtype[]))
      from pg_attribute
      where (attrelid, attname) in (
        (p_watch.source, p_watch.scope_column), (w.source, w.scope_column)))
  order by w.id limit 1
$$;

create or replace function groundwell.warn_about(p_watch groundwell.watches)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_source regclass := p_watch.source;
  v_clash text := groundwell.scope_clash(p_watch);
begin
  if not groundwell.has_unique_key(p_watch) then
    raise warning 'Nothing keeps column % of % unique and not null.',
      quote_ident(p_watch.key_columns[1]), v_source
    using hint = 'Rows that share a key are withheld, and rows without one are not indexed.';
  end if;
  if not groundwell.has_scope_index(p_watch) then
    raise warning 'Column % of % has no index, so listing a scope will scan the table.',
      quote_ident(p_watch.scope_column), v_source
    using hint = format('create index on %s (%I);', v_source, p_watch.scope_column);
  end if;
  if v_clash is not null then
    raise warning '%', v_clash
    using hint = 'Use the same kind of key for both, or leave out scope_column and filter by it.';
  end if;
  if not exists (
    select from unnest('{anon,authenticated,service_role}'::name[]) reader
    where has_column_privilege(reader, v_source, p_watch.content_columns[1], 'select'))
  then
    raise warning 'No API role can select from %, so no search will find its rows.', v_source
    using hint = format('grant select on %s to authenticated, service_role;', v_source);
  elsif p_watch.is_bucket
    and not exists (select from pg_policy where polrelid = v_source and polcmd in ('r', '*'))
  then
    raise warning 'No policy lets users select from %, so only the service key will get hits.',
      v_source
    using hint = 'Add a select policy. That a bucket is public does not count as one.';
  end if;
end;
$$;
