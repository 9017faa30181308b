-- Finds the document that a look-up names. Only the caller's rows are considered, so a hidden
-- document looks the same as an absent one. p_access must include titles.

create or replace function groundwell.visible_documents(p_access groundwell.access)
returns table (id bigint, path text, watch_id integer, source_id text, state text)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select d.id, d.title, d.watch_id, d.source_key::text collate "default", d.state
  from groundwell.documents d
  where d.id = any(p_access.document_ids || p_access.unindexed_ids)
  union all
  select null, coalesce(p.title, p.source_key), p.watch_id, p.source_key, 'pending'
  from unnest(p_access.pending) p;
end;
$$;

-- Counts the files that may hold text but whose text is not in the index, and names the first few.
-- Like ripgrep, it passes over binary files and those that git ignores. Lock files hold no uses of
-- a name, so only grep reports them.
create or replace function groundwell.unsearched_files(
  p_access groundwell.access, p_path text, p_with_lock_files boolean
)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_without_text constant text := '^(an image|a binary|a system or editor|a symbolic link|installed'
    '|another worktree|Groundwell''s own)|is (empty|binary data)';
  c_named constant integer := 5;
begin
  return (
    select jsonb_build_object('count', count(*), 'paths', coalesce((array_agg(
      path order by reason ~ 'minified|lock file', length(path), path collate "C"))[:c_named], '{}'))
    from (
      select path, reason from groundwell.left_out_of(p_access) where not is_ignored
      union all
      select title, reason from groundwell.documents where id = any(p_access.unindexed_ids)
    ) f
    where coalesce(reason, '') !~ c_without_text
      and (p_with_lock_files or reason is distinct from 'a lock file')
      and (p_path is null or path ~ (select groundwell.glob_pattern(p_path))));
end;
$$;

create or replace function groundwell.with_line_feeds(p_text text)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select replace(replace(p_text, E'\r\n', E'\n'), E'\r', E'\n') $$;

-- Normalises a path: `./a/b`, `/a/b` and `a\b` all become `a/b`.
create or replace function groundwell.plain_path(p_path text)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select regexp_replace(translate(p_path, '\', '/'), '^(\.?/)+', '') $$;

-- Up to 200 paths that roughly resemble p_path. The Python caller picks the closest as suggestions.
create or replace function groundwell.near_paths(p_access groundwell.access, p_path text)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_path text := lower(groundwell.plain_path(p_path));
  v_name text := split_part(v_path, '/', -1);
  v_stem text := split_part(v_name, '.', 1);
  v_folder text := left(v_path, length(v_path) - length(v_name));
begin
  return array(
    select path
    from (select distinct path from groundwell.visible_documents(p_access)) d,
      lower(d.path) lowered, split_part(lowered, '/', -1) name
    order by starts_with(lowered, v_path) or right(lowered, length(v_path)) = v_path desc,
      split_part(name, '.', 1) = v_stem desc,
      (lowered = v_folder || name)::integer + (left(name, 3) = left(v_name, 3))::integer
        + (right(split_part(name, '.', 1), 3) = right(v_stem, 3))::integer desc,
      abs(length(lowered) - length(v_path)), path collate "C"
    limit 200);
end;
$$;

create or replace function groundwell.line_count(p_document_id bigint)
returns integer
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select end_line from groundwell.chunk_texts
    where document_id = p_document_id order by ordinal desc limit 1);
end;
$$;

-- Finds the documents that match p_target's `path`, `source_id` and `source`. `document_id` is set
-- only if exactly one matches and it is indexed.
create or replace function groundwell.look_up(
  p_access groundwell.access, p_target jsonb, out document_id bigint, out reply jsonb
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
declare
  v_path text := p_target ->> 'path';
  v_plain_path text := groundwell.plain_path(v_path);
  v_source_id text := p_target ->> 'source_id';
  v_source text := p_target ->> 'source';
begin
  if length(v_path) > 4000 then
    perform groundwell.refuse('The path has over 4,000 characters.', 'Give one that a hit shows.');
  end if;
  with named as (
    select d.*, groundwell.table_name(w.source) as source,
      rank() over (order by d.path = v_path desc) as closeness
    from groundwell.visible_documents(p_access) d join groundwell.watches w on w.id = d.watch_id
    where (v_source_id is null or d.source_id = v_source_id)
      and (v_source is null or groundwell.table_name(w.source) = v_source)
      and (v_path is null or case when strpos(d.path, split_part(v_plain_path, '/', -1)) > 0
        then groundwell.plain_path(d.path) = v_plain_path end)
  ),
  listed as (select * from named where closeness = 1 order by source, source_id limit 20)
  select case when count(*) = 1 and min(l.state) = 'indexed' then min(l.id) end,
    jsonb_build_object(
      'freshness', groundwell.freshness(p_access),
      'document_count', (select count(*) from named where closeness = 1),
      'documents', coalesce(jsonb_agg(jsonb_build_object(
        'path', l.path, 'source', l.source, 'source_id', l.source_id, 'state', l.state,
        'reason', s.reason, 'language', d.language, 'role', d.file_role, 'date', d.document_date,
        'source_type', d.source_type, 'total_lines', coalesce(groundwell.line_count(l.id), 0)
      ) order by l.source, l.source_id), '[]'),
      'left_out', case when count(*) = 0 then groundwell.why_left_out(p_access, v_plain_path) end,
      'near_paths', case when count(*) = 0 and v_path is not null
        then groundwell.near_paths(p_access, v_path) else '{}' end)
  into document_id, reply
  from listed l
  left join groundwell.documents d on d.id = l.id
  left join groundwell.document_states(p_access) s
    on s.watch_id = l.watch_id and s.source_id = l.source_id;
end;
$$;

create or replace function groundwell.first_paragraph(p_text text, p_length integer)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select split_part(left(p_text, p_length), E'\n\n', 1) $$;

-- The start of a document, read from no more chunks than it takes.
create or replace function groundwell.document_start(p_document_id bigint, p_length integer)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select left(string_agg(t.content, '' order by t.ordinal), p_length)
    from groundwell.chunks c join groundwell.chunk_texts t using (document_id, ordinal)
    where c.document_id = p_document_id and c.start_offset < p_length);
end;
$$;

-- The caller's access for a look-up. If the target has a key, only that row of the table is read.
create or replace function groundwell.access_to_target(
  p_collection text, p_scope text, p_filters jsonb, p_target jsonb
)
returns groundwell.access
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.access_to(
    p_collection, p_scope, true, p_filters,
    case when p_target ->> 'source_id' is not null then array[p_target ->> 'source_id'] end
  );
end;

select groundwell.grant_to_readers(array['groundwell.access_to_target']);
