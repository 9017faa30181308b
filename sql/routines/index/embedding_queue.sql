-- Texts that await a vector. The callers of the first two functions hold the scope's lock.

create or replace function groundwell.queue_texts(
  p_scope_id integer, p_hashes uuid[], p_size_class smallint
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_model record;
  v_last_turn bigint;
begin
  for v_model in
    select c.name as collection, m.id
    from groundwell.scopes s
    join groundwell.collections c on c.name = s.collection,
      unnest(array[c.model_id, c.next_model_id]) m (id)
    where s.id = p_scope_id and m.id is not null
  loop
    -- Queue the texts behind those of the same scope and size class, or at the front if there are
    -- none. Documents are queued in the same way.
    v_last_turn := coalesce(greatest(
      (select max(turn) from groundwell.embedding_jobs
        where scope_id = p_scope_id and model_id = v_model.id and size_class = p_size_class
          and due_at < 'infinity'),
      (select min(turn) from groundwell.embedding_jobs
        where collection = v_model.collection and model_id = v_model.id and due_at <= now())), 0);
    insert into groundwell.embedding_jobs
      (scope_id, model_id, text_hash, collection, size_class, turn)
    select p_scope_id, v_model.id, h.text_hash, v_model.collection, p_size_class,
      v_last_turn + h.place
    from unnest(p_hashes) with ordinality h (text_hash, place)
    where h.text_hash is not null and not exists (
      select from groundwell.vectors v
      where v.scope_id = p_scope_id and v.model_id = v_model.id and v.text_hash = h.text_hash
      offset 0)
    on conflict do nothing;
  end loop;
end;
$$;

-- Deletes the jobs of texts that no chunk has any more. A vector is stored only if its job exists,
-- so an embedding call that is under way then stores no unused vector.
create or replace function groundwell.cancel_texts(p_scope_id integer, p_hashes uuid[])
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_custom_plan
as $$
begin
  delete from groundwell.embedding_jobs e
  where e.scope_id = p_scope_id and e.model_id = any(array(select id from groundwell.models))
    and e.text_hash = any(p_hashes) and not exists (
      select from groundwell.chunks c where c.scope_id = p_scope_id and c.text_hash = e.text_hash
      offset 0);
end;
$$;

create or replace function groundwell.embedding_workers(p_collection text)
returns bigint
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select count(distinct lease) from groundwell.embedding_jobs
  where lease is not null and collection = p_collection and due_at > clock_timestamp()
$$;

-- Returns a worker's texts to the queue, without counting an attempt. With p_error, all workers
-- then back off from that model for p_wait_seconds, or else for 1, 2, 4 ... 60 seconds.
create or replace function public.groundwell_release_texts(
  p_lease uuid, p_model text default null, p_error text default null,
  p_wait_seconds float8 default null
)
returns void
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.require_service_role();
  -- Take the lock that claims take. Otherwise a claim could lease the released texts before it sees
  -- the backoff.
  perform pg_advisory_xact_lock(hashtext('groundwell'), hashtext('texts'));
  update groundwell.embedding_jobs set lease = null, due_at = '-infinity'
  where ctid = any(array(
    select ctid from groundwell.embedding_jobs where lease = p_lease for update skip locked));
  update groundwell.models
  set error = p_error, failures = failures + 1, retry_at = now()
    + make_interval(secs => coalesce(p_wait_seconds, least(2 ^ least(failures, 6), 60)))
  where spec = p_model and p_error is not null;
end;
$$;

-- Halves the batch size after the provider refused p_refused texts for a per-minute limit. It does
-- so only after p_after_failures failures in a row, and once the last backoff has ended. So several
-- workers that are refused at the same moment do not shrink it before waiting has been tried.
create or replace function public.groundwell_shrink_batches(
  p_model text, p_refused integer, p_after_failures integer
)
returns void
language sql volatile security definer
set search_path = public, extensions, pg_temp
as $$
  select groundwell.require_service_role();
  update groundwell.models set batch_limit = least(batch_limit, greatest(1, p_refused / 2))
  where spec = p_model and failures >= p_after_failures and retry_at <= now()
$$;

-- The model to embed with next, and how long to wait for it. Of two that are ready, the serving
-- model comes before the one that will replace it.
create or replace function public.groundwell_next_model(p_collection text)
returns jsonb
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.require_service_role();
  perform groundwell.finish_switch(p_collection);
  return (
    select jsonb_build_object(
      'spec', m.spec, 'wait_seconds', extract(epoch from greatest(m.retry_at, now()) - now()))
    from groundwell.collections c
    join groundwell.models m on m.id in (c.model_id, c.next_model_id)
    where c.name = p_collection and exists (
      select from groundwell.embedding_jobs e
      where e.collection = c.name and e.model_id = m.id and e.due_at <= now())
    order by greatest(m.retry_at, now()), m.id = c.model_id desc
    limit 1);
end;
$$;

-- Leases up to p_limit texts to embed. It leases none during a backoff, or while enough other
-- workers are embedding.
create or replace function public.groundwell_claim_texts(
  p_collection text, p_model text, p_lease uuid, p_lease_seconds float8, p_limit integer,
  p_max_workers integer default null
)
returns jsonb
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set enable_seqscan = off
set jit = off
as $$
declare
  v_model groundwell.models;
  v_texts jsonb;
begin
  perform groundwell.require_service_role();
  -- This also takes the lock under which texts are claimed.
  perform public.groundwell_release_texts(p_lease);
  select * into v_model from groundwell.models where spec = p_model and retry_at <= now();
  if not found or groundwell.embedding_workers(p_collection) >= least(
    (groundwell.collection_named(p_collection)).max_workers, p_max_workers,
    -- After a failure, allow only one worker until the provider answers again.
    case when v_model.error is not null then 1 end)
  then
    return '[]';
  end if;

  with leased as (
    update groundwell.embedding_jobs
    set lease = p_lease, due_at = clock_timestamp() + make_interval(secs => p_lease_seconds)
    where ctid = any(array(
      select ctid from groundwell.embedding_jobs
      where collection = p_collection and model_id = v_model.id and due_at <= now()
      order by turn limit least(p_limit, v_model.batch_limit) for update skip locked))
    returning *
  )
  select coalesce(jsonb_agg(jsonb_build_object(
    'scope_id', e.scope_id, 'text_hash', e.text_hash,
    'text', groundwell.embedded_text(t.context, t.content)) order by e.turn), '[]')
  into v_texts
  from leased e, lateral (
    select t.* from groundwell.chunks c join groundwell.chunk_texts t using (document_id, ordinal)
    where c.scope_id = e.scope_id and c.text_hash = e.text_hash limit 1) t;
  if v_texts <> '[]' then
    perform groundwell.request_more_workers(p_collection);
  end if;
  return v_texts;
end;
$$;

create or replace function public.groundwell_store_vectors(
  p_model text, p_vectors jsonb, p_tokens bigint, p_lease uuid, p_lease_seconds float8
)
returns integer
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set statement_timeout = '60s'
set enable_seqscan = off
set jit = off
as $$
declare
  v_model groundwell.models := (select m from groundwell.models m where spec = p_model);
  v_given record;
  v_scope_ids integer[] := '{}';
  v_hashes uuid[] := '{}';
begin
  perform groundwell.require_service_role();
  perform groundwell.lock_scopes(
    array(select (v -> 'scope_id')::integer from jsonb_array_elements(p_vectors) v));
  for v_given in
    select * from jsonb_to_recordset(p_vectors) v (scope_id integer, text_hash uuid, embedding text)
  loop
    delete from groundwell.embedding_jobs
    where scope_id = v_given.scope_id and model_id = v_model.id and text_hash = v_given.text_hash;
    continue when not found;
    insert into groundwell.vectors (text_hash, scope_id, model_id, embedding)
    values (v_given.text_hash, v_given.scope_id, v_model.id,
      groundwell.unit_vector(v_given.embedding::vector, v_model))
    on conflict do nothing;
    continue when not found;
    v_scope_ids := v_scope_ids || v_given.scope_id;
    v_hashes := v_hashes || v_given.text_hash;
  end loop;
  perform groundwell.quantise_vectors(scope_id, v_model.id, array_agg(text_hash))
  from unnest(v_scope_ids, v_hashes) stored (scope_id, text_hash) group by scope_id;

  update groundwell.embedding_jobs
  set due_at = clock_timestamp() + make_interval(secs => p_lease_seconds)
  where ctid = any(array(
    select ctid from groundwell.embedding_jobs where lease = p_lease for update skip locked));
  -- A batch limit grows by an eighth with each success, until it is larger than any lease.
  update groundwell.models
  set error = null, failures = 0,
    batch_limit = case when batch_limit < 1000 then ceil(batch_limit * 1.125) end
  where id = v_model.id and (error is not null or batch_limit is not null);
  insert into groundwell.tokens_embedded as t
  select collection, p_tokens from groundwell.scopes
  where id = (p_vectors #> '{0,scope_id}')::integer
  on conflict (collection) do update set tokens = t.tokens + excluded.tokens;
  return cardinality(v_hashes);
end;
$$;

-- Records that the provider refused this one text while it accepted others. The text is tried twice
-- more, and then no longer.
create or replace function public.groundwell_reject_text(
  p_model text, p_scope_id integer, p_text_hash uuid, p_error text
)
returns void
language sql volatile security definer
set search_path = public, extensions, pg_temp
as $$
  select groundwell.require_service_role();
  update groundwell.embedding_jobs
  set lease = null, attempts = attempts + 1, error = p_error,
    due_at = case when attempts >= 2 then 'infinity' else now() end
  where scope_id = p_scope_id and text_hash = p_text_hash
    and model_id = (select id from groundwell.models where spec = p_model);
$$;

select groundwell.grant_to_workers(array[
  'public.groundwell_release_texts',
  'public.groundwell_shrink_batches',
  'public.groundwell_next_model',
  'public.groundwell_claim_texts',
  'public.groundwell_store_vectors',
  'public.groundwell_reject_text'
]);
