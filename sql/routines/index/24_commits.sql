-- A worker's result replaces a document only if the job still has the version that it claimed.
-- A large document comes in several parts; its job withholds it until the last one.

create or replace function groundwell.lock_scopes(p_scope_ids integer[])
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  perform from groundwell.scopes where id = any(p_scope_ids) order by id for no key update;
end;
$$;

create or replace function groundwell.embedded_text(p_context text, p_content text)
returns text
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return concat_ws(E'\n', nullif(p_context, ''), btrim(p_content, E' \t\r\n'));
end;
$$;

create or replace function groundwell.remove_document(p_watch_id integer, p_source_key text)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_document groundwell.documents;
begin
  delete from groundwell.documents where watch_id = p_watch_id and source_key = p_source_key
  returning * into v_document;
  if v_document.chunk_count > 0 then
    update groundwell.scopes
    set churn = churn + v_document.chunk_count,
      prune_at = coalesce(prune_at, now() + interval '1 hour')
    where id = v_document.scope_id;
  end if;
end;
$$;

create or replace function groundwell.add_chunks(p_document groundwell.documents, p_part jsonb)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_added integer;
begin
  with given as (
    select c.*, groundwell.embedded_text(c.context, c.content) as embedded
    from jsonb_to_recordset(p_part -> 'chunks') c (
      ordinal integer, start integer, "end" integer, start_line integer, end_line integer,
      page integer, "time" float8, speaker text, heading text, context text, content text,
      keywords text, windows_before integer, windows_after integer)
  ),
  texts as (
    insert into groundwell.chunk_texts
    select p_document.id, ordinal, start_line, end_line, page, "time", speaker, heading,
      context, content
    from given
    on conflict do nothing
  )
  insert into groundwell.chunks
  select p_document.id, ordinal, p_document.scope_id, start, "end",
    coalesce(windows_before, 0), coalesce(windows_after, 0),
    case when content ~ '\S' then
      encode(substr(sha256(convert_to(embedded, 'UTF8')), 1, 16), 'hex')::uuid end,
    groundwell.weigh_text(
      case when content ~ '\S' then concat_ws(' ', keywords, embedded) end, 100)
  from given
  on conflict do nothing;
  get diagnostics v_added = row_count;
  update groundwell.documents set chunk_count = chunk_count + v_added where id = p_document.id;
  perform groundwell.add_entities(p_document, p_part -> 'entities');
end;
$$;

-- Keywords for the document as a whole. Its body adds up its chunks, which spares reading it twice.
create or replace function groundwell.add_document_terms(p_document groundwell.documents)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  insert into groundwell.document_terms (document_id, title, symbols, body)
  select p_document.id,
    groundwell.weigh_text(p_document.title, 5),
    groundwell.weigh_text((
      select string_agg(case when entity_type <> 'module' then name else (
        select string_agg(v, ' ') from jsonb_object_keys(details -> 'variables') v) end, ' ')
      from groundwell.entities where document_id = p_document.id), 50),
    groundwell.weigh(array_agg(term), array_agg(frequency), sum(frequency) / 800)
  from (
    -- Added up as reals, the total would depend on the order in which the chunks are read.
    select t.term, sum(t.weight::float8) as frequency
    from groundwell.chunks c, groundwell.unpack(c.terms) t
    where c.document_id = p_document.id group by t.term
  ) totals;
end;
$$;

-- Whether the parts before this one are stored. A failover may have lost one, or a first part
-- that was sent twice may have arrived late and started the document again.
create or replace function groundwell.is_next_part(p_job groundwell.jobs, p_part jsonb)
returns boolean
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  return exists (
    select from groundwell.documents d
    where d.watch_id = p_job.watch_id and d.source_key = p_job.source_key
      and d.fingerprint = (p_part #>> '{row,fingerprint}')::uuid
      and d.chunk_count >= coalesce((p_part #> '{chunks,0,ordinal}')::integer, 0)
      and (select count(*) from groundwell.entities where document_id = d.id)
        >= coalesce((p_part #> '{entities,0,ordinal}')::integer, 0));
end;
$$;

create or replace function groundwell.apply_part(p_job groundwell.jobs, p_part jsonb)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_row jsonb := nullif(p_part -> 'row', 'null');
  v_document groundwell.documents;
begin
  if (p_part -> 'first')::boolean then
    perform groundwell.remove_document(p_job.watch_id, p_job.source_key);
    insert into groundwell.documents (
      watch_id, source_key, scope_id, state, reason, title, source_type, document_date, language,
      file_role, fingerprint, row_version, chunker_version, changed_at)
    select p_job.watch_id, p_job.source_key, s.id, p_part ->> 'state', p_part ->> 'reason',
      v_row ->> 'title', v_row ->> 'source_type', (v_row ->> 'date')::timestamptz,
      p_part ->> 'language', p_part ->> 'role', (v_row ->> 'fingerprint')::uuid,
      (v_row ->> 'row_version')::bigint, (p_part -> 'chunker_version')::integer, p_job.queued_at
    from groundwell.scopes s
    where s.collection = p_job.collection and s.scope_key = v_row ->> 'scope';
  end if;
  select * into v_document from groundwell.documents
  where watch_id = p_job.watch_id and source_key = p_job.source_key and state = 'indexed';
  if found then
    perform groundwell.add_chunks(v_document, p_part);
    if (p_part -> 'last')::boolean then
      perform groundwell.add_document_terms(v_document);
    end if;
  end if;

  if (p_part -> 'last')::boolean then
    delete from groundwell.jobs where watch_id = p_job.watch_id and source_key = p_job.source_key;
  else
    update groundwell.jobs
    set withholds = true, due_at = greatest(due_at, clock_timestamp() + interval '2 minutes')
    where watch_id = p_job.watch_id and source_key = p_job.source_key;
  end if;
end;
$$;

-- Word statistics are rebuilt after 10% churn; during an import, only each time the scope doubles.
create or replace function groundwell.note_churn(p_scope_id integer, p_chunks integer)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_scope groundwell.scopes;
begin
  update groundwell.scopes set churn = churn + p_chunks where id = p_scope_id
  returning * into v_scope;
  if v_scope.churn > v_scope.counted_chunks or (
    v_scope.churn * 10 > v_scope.counted_chunks and not exists (
      select from groundwell.jobs
      where collection = v_scope.collection and scope_key = v_scope.scope_key and error is null))
  then
    perform groundwell.count_terms(p_scope_id);
  end if;
end;
$$;

-- Returns the versions that were accepted.
create or replace function public.groundwell_commit_documents(p_collection text, p_parts jsonb)
returns jsonb
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set statement_timeout = '60s'
set enable_seqscan = off
set jit = off
as $$
declare
  v_part jsonb;
  v_job groundwell.jobs;
  v_jobs groundwell.jobs[] := '{}';
  v_parts jsonb[] := '{}';
  v_scope_keys text[] := '{}';
  v_scope_ids integer[];
  v_scope_id integer;
  v_old_hashes uuid[];
  v_new_hashes uuid[];
begin
  perform groundwell.require_service_role();
  perform groundwell.lock_models(p_collection, p_exclusive => false);
  for v_part in
    select part from jsonb_array_elements(p_parts) part
    order by (part -> 'watch_id')::integer, part ->> 'source_key' collate "C"
  loop
    select * into v_job from groundwell.jobs
    where watch_id = (v_part -> 'watch_id')::integer and source_key = v_part ->> 'source_key'
      and version = (v_part -> 'version')::bigint
    for update;
    if found and ((v_part -> 'first')::boolean or groundwell.is_next_part(v_job, v_part)) then
      v_jobs := v_jobs || v_job;
      v_parts := v_parts || v_part;
      v_scope_keys := v_scope_keys || (v_part #>> '{row,scope}');
    end if;
  end loop;

  insert into groundwell.scopes (collection, scope_key)
  select distinct p_collection, k from unnest(v_scope_keys) k
  where k is not null and not exists (
    select from groundwell.scopes where collection = p_collection and scope_key = k)
  order by k
  on conflict do nothing;
  v_scope_ids := array(
    select id from groundwell.scopes
    where collection = p_collection and scope_key = any(v_scope_keys)
    union
    select d.scope_id from unnest(v_jobs) j join groundwell.documents d using (watch_id, source_key)
  );
  perform groundwell.lock_scopes(v_scope_ids);

  v_old_hashes := array(
    select c.text_hash
    from generate_subscripts(v_jobs, 1) i
    join groundwell.documents d
      on d.watch_id = (v_jobs[i]).watch_id and d.source_key = (v_jobs[i]).source_key
    join groundwell.chunks c on c.document_id = d.id
    where (v_parts[i] -> 'first')::boolean);
  for i in 1 .. cardinality(v_jobs) loop
    perform groundwell.apply_part(v_jobs[i], v_parts[i]);
  end loop;

  foreach v_scope_id in array v_scope_ids loop
    v_new_hashes := array(
      select c.text_hash
      from generate_subscripts(v_jobs, 1) i
      join groundwell.documents d
        on d.watch_id = (v_jobs[i]).watch_id and d.source_key = (v_jobs[i]).source_key
      join groundwell.chunks c on c.document_id = d.id
      where d.scope_id = v_scope_id and (v_parts[i] -> 'last')::boolean
      order by i, c.ordinal);
    perform groundwell.cancel_texts(v_scope_id, v_old_hashes);
    perform groundwell.queue_texts(v_scope_id, v_new_hashes);
    perform groundwell.note_churn(v_scope_id, cardinality(v_new_hashes));
  end loop;
  return (select coalesce(jsonb_agg(version), '[]') from unnest(v_jobs));
end;
$$;

select groundwell.grant_to_workers(array['public.groundwell_commit_documents']);
