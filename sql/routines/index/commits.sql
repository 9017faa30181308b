-- Stores a worker's results. A result replaces a document only if the job still has the version
-- that the worker claimed. A large document comes in several parts, and is hidden from searches
-- until the last one is stored.

create or replace function groundwell.lock_scopes(p_scope_ids integer[])
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  perform from groundwell.scopes where id = any(p_scope_ids) order by id for no key update;
end;
$$;

-- Stores the terms of each file as a whole, which only code ranking reads. The body's terms are the
-- sum of its chunks' terms, so the file is not tokenised twice.
create or replace function groundwell.add_document_terms(p_document_ids bigint[])
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  -- The sum of the weights in a typical file's chunks.
  c_typical_file constant float8 := 1200;
  v_titles sparsevec[] := (groundwell.weigh_texts(array(
    select (select title from groundwell.documents where id = file_id)
    from unnest(p_document_ids) file_id), 5)).weights;
  v_symbols sparsevec[] := (groundwell.weigh_texts(array(
    select (
      -- Cut short, because a sparsevec holds at most 16,000 terms.
      select left(string_agg(case when entity_type <> 'module' then name else (
        select string_agg(v, ' ') from jsonb_object_keys(details -> 'variables') v) end, ' '),
        30000)
      from groundwell.entities where document_id = file_id)
    from unnest(p_document_ids) file_id), 50)).weights;
begin
  insert into groundwell.document_terms (document_id, title, symbols, body)
  select f.id, f.title, f.symbols, (
    select (groundwell.bm25_weights(1, array_agg(1), array_agg(term), array_agg(frequency),
      array_agg(total / c_typical_file)))[1]
    from (
      -- Sum as float8. With reals, rounding would make the total depend on the order of the chunks.
      select t.term, sum(t.weight::float8) as frequency, sum(sum(t.weight::float8)) over () as total
      from groundwell.chunks c, groundwell.unpack(c.terms) t
      where c.document_id = f.id group by t.term order by 2 desc, 1 limit 16000) totals)
  from unnest(p_document_ids, v_titles, v_symbols) f (id, title, symbols)
  on conflict (document_id) do update
  set title = excluded.title, symbols = excluded.symbols, body = excluded.body;
end;
$$;

create or replace function groundwell.store_documents(p_parts groundwell.part[])
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  delete from groundwell.documents where id = any(array(
    select (
      select d.id from groundwell.documents d
      where d.watch_id = (p.document).watch_id and d.source_key = (p.document).source_key)
    from unnest(p_parts) p where not p.is_edit));
  insert into groundwell.documents overriding system value
  select (p.document).* from unnest(p_parts) p where (p.document).scope_id is not null
  on conflict (id) do update set (
    state, reason, title, source_type, document_date, language, file_role, chunk_count,
    fingerprint, row_version, chunker_version, changed_at, indexed_at, thread, sort_key
  ) = (
    excluded.state, excluded.reason, excluded.title, excluded.source_type, excluded.document_date,
    excluded.language, excluded.file_role, excluded.chunk_count, excluded.fingerprint,
    excluded.row_version, excluded.chunker_version, excluded.changed_at, excluded.indexed_at,
    excluded.thread, excluded.sort_key);
end;
$$;

-- Writes only the rows that differ from those stored. New chunks are numbered on from their
-- scope's last_number.
create or replace function groundwell.store_chunks(
  p_parts groundwell.part[], p_chunks groundwell.staged_chunk[], p_words groundwell.words[]
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_end record;
begin
  for v_end in select (document).id, chunks_to from unnest(p_parts) where is_edit and is_last loop
    delete from groundwell.chunks where document_id = v_end.id and ordinal >= v_end.chunks_to;
    delete from groundwell.chunk_texts where document_id = v_end.id and ordinal >= v_end.chunks_to;
  end loop;

  insert into groundwell.chunks as c
  select document_id, ordinal, scope_id, start_offset, end_offset, windows_before, windows_after,
    text_hash, terms,
    coalesce(number, (select s.last_number from groundwell.scopes s where s.id = scope_id)
      + row_number() over (partition by scope_id, number is null order by document_id, ordinal))
  from (select (chunk).* from unnest(p_chunks)) staged
  on conflict (document_id, ordinal) do update
  set (start_offset, end_offset, windows_before, windows_after, text_hash, terms, number) = (
    excluded.start_offset, excluded.end_offset, excluded.windows_before, excluded.windows_after,
    excluded.text_hash, excluded.terms, excluded.number)
  where c is distinct from excluded;

  insert into groundwell.chunk_texts as t select (chunk_text).* from unnest(p_chunks)
  on conflict (document_id, ordinal) do update
  set (start_line, end_line, page, seconds, speaker, heading, context, content, keywords,
    turns, labels) = (
    excluded.start_line, excluded.end_line, excluded.page, excluded.seconds, excluded.speaker,
    excluded.heading, excluded.context, excluded.content, excluded.keywords, excluded.turns,
    excluded.labels)
  where t is distinct from excluded;

  insert into groundwell.words select * from unnest(p_words) on conflict do nothing;
end;
$$;

-- Stores what code has besides chunks: its entities, and the terms of each finished file.
create or replace function groundwell.store_code(p_parts groundwell.part[])
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_part groundwell.part;
  v_finished bigint[] := '{}';
begin
  foreach v_part in array p_parts loop
    continue when (v_part.document).state <> 'indexed';
    delete from groundwell.entity_batches
    where document_id = (v_part.document).id and first_ordinal >= v_part.entities_from
      and (v_part.is_last or first_ordinal < v_part.entities_to);
    perform groundwell.add_entities(v_part.document, v_part.entities);
    if v_part.is_last then
      v_finished := v_finished || (v_part.document).id;
    end if;
  end loop;
  if v_finished <> '{}' then
    perform groundwell.add_document_terms(v_finished);
  end if;
end;
$$;

-- How the parts will change each scope's counts, and the hashes of the texts that they replace.
-- Call this before the parts are stored.
create or replace function groundwell.scope_changes(
  p_parts groundwell.part[], p_chunks groundwell.staged_chunk[]
)
returns table (
  scope_id integer, more_documents bigint, more_chunks bigint, new_chunks bigint,
  old_hashes uuid[]
)
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
begin
  return query
  with replaced as materialized (
    select d.id, d.scope_id, d.chunk_count, p.chunks_from,
      case when p.is_edit and not p.is_last then p.chunks_to else 2147483647 end as chunks_to
    from unnest(p_parts) p, lateral (
      select * from groundwell.documents x
      where x.watch_id = (p.document).watch_id and x.source_key = (p.document).source_key
      offset 0) d
  ),
  changes (scope_id, documents, chunks, is_new, text_hash) as (
    select scope_id, -1, -chunk_count, null::boolean, null::uuid from replaced
    union all
    select (document).scope_id, 1, (document).chunk_count, null, null from unnest(p_parts)
    union all
    select r.scope_id, 0, 0, false, unnest(array(
      select text_hash from groundwell.chunks
      where document_id = r.id and ordinal >= r.chunks_from and ordinal < r.chunks_to))
    from replaced r
    union all
    select (chunk).scope_id, 0, 0, true, null from unnest(p_chunks)
    where (chunk).number is null
  )
  select scope_id, sum(documents), sum(chunks), count(*) filter (where is_new),
    array_agg(text_hash) filter (where not is_new)
  from changes where scope_id is not null group by scope_id order by scope_id;
end;
$$;

-- Queues the texts of new chunks for embedding. Each gets the size class of its job or that of its
-- document's chunk count, whichever is larger, so that bulk work does not delay small edits.
create or replace function groundwell.queue_new_texts(
  p_parts groundwell.part[], p_chunks groundwell.staged_chunk[]
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_size_classes jsonb := (
    select jsonb_object_agg((p.document).id, greatest(
      groundwell.size_class((p.document).chunk_count),
      (select j.size_class from groundwell.jobs j
        where j.watch_id = (p.document).watch_id and j.source_key = (p.document).source_key)))
    from unnest(p_parts) p where (p.document).id is not null);
begin
  perform groundwell.queue_texts((chunk).scope_id, array_agg((chunk).text_hash), size_class)
  from unnest(p_chunks), cast(v_size_classes -> (chunk).document_id::text as smallint) size_class
  where (chunk).number is null
  group by (chunk).scope_id, size_class;
end;
$$;

create or replace function groundwell.finish_jobs(p_parts groundwell.part[])
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_part groundwell.part;
begin
  delete from groundwell.jobs where ctid = any(array(
    select (
      select j.ctid from groundwell.jobs j
      where j.watch_id = (p.document).watch_id and j.source_key = (p.document).source_key)
    from unnest(p_parts) p where p.is_last));
  for v_part in select * from unnest(p_parts) where not is_last loop
    update groundwell.jobs
    set withholds = true, stored_chunks = v_part.chunks_to, stored_entities = v_part.entities_to,
      due_at = greatest(due_at, clock_timestamp() + interval '2 minutes')
    where watch_id = (v_part.document).watch_id and source_key = (v_part.document).source_key;
  end loop;
end;
$$;

-- Stores the parts, and returns the job versions that were accepted. The planner settings below
-- also apply to the functions that it calls.
create or replace function public.groundwell_commit_documents(p_collection text, p_parts jsonb)
returns jsonb
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set statement_timeout = '60s'
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set work_mem = '64MB'
set jit = off
as $$
declare
  v_parts groundwell.part[];
  v_staged record;
  v_changes jsonb;
  v_change record;
begin
  perform groundwell.require_service_role();
  perform groundwell.lock_models(p_collection, p_exclusive => false);
  insert into groundwell.scopes (collection, scope_key)
  select p_collection, scope_key
  from (select distinct e #>> '{row,scope}' from jsonb_array_elements(p_parts) e) p (scope_key)
  where scope_key is not null and not exists (
    select from groundwell.scopes s
    where s.collection = p_collection and s.scope_key = p.scope_key offset 0)
  order by scope_key
  on conflict do nothing;
  v_parts := groundwell.accept_parts(p_collection, p_parts);
  v_staged := groundwell.tokenize_chunks(groundwell.stage_chunks(v_parts));
  v_changes := (select jsonb_agg(c) from groundwell.scope_changes(v_parts, v_staged.chunks) c);

  perform groundwell.lock_scopes(
    array(select (c -> 'scope_id')::integer from jsonb_array_elements(v_changes) c));
  perform groundwell.store_documents(v_parts);
  perform groundwell.store_chunks(v_parts, v_staged.chunks, v_staged.words);
  if p_collection = 'code' then
    perform groundwell.store_code(v_parts);
  end if;
  for v_change in
    select * from jsonb_to_recordset(v_changes) c (
      scope_id integer, more_documents integer, more_chunks integer, new_chunks integer,
      old_hashes uuid[])
  loop
    update groundwell.scopes
    set document_count = document_count + v_change.more_documents,
      chunk_count = chunk_count + v_change.more_chunks,
      last_number = last_number + v_change.new_chunks,
      removed_chunks = removed_chunks + v_change.new_chunks - v_change.more_chunks,
      prune_at = coalesce(prune_at,
        case when v_change.new_chunks > v_change.more_chunks then now() + interval '1 hour' end)
    where id = v_change.scope_id;
    perform groundwell.cancel_texts(v_change.scope_id, v_change.old_hashes);
  end loop;
  perform groundwell.queue_new_texts(v_parts, v_staged.chunks);
  perform groundwell.finish_jobs(v_parts);
  return (select coalesce(jsonb_agg(version), '[]') from unnest(v_parts));
end;
$$;

select groundwell.grant_to_workers(array['public.groundwell_commit_documents']);
