-- Sets which embedding model a collection uses. To switch, the texts are embedded with the next
-- model while the current one still serves searches.

-- Checks a vector and scales it to length 1. It refuses the wrong number of dimensions, which
-- pgvector does not check in an argument, and a zero vector, which would match everything.
create or replace function groundwell.unit_vector(p_vector vector, p_model groundwell.models)
returns halfvec
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if vector_dims(p_vector) <> p_model.dimensions then
    perform groundwell.refuse(
      format('The vector has %s dimensions, but the index has %s.',
        vector_dims(p_vector), p_model.dimensions),
      format('Embed with %s.', p_model.spec));
  elsif vector_norm(p_vector) = 0 then
    perform groundwell.refuse('The vector is all zeros.', format('Embed with %s.', p_model.spec));
  end if;
  return l2_normalize(p_vector)::halfvec;
end;
$$;

-- Locks a collection's choice of model: shared for a commit, exclusive for a change of model. So
-- each new chunk is queued for the new model, either by the change or by its own commit.
create or replace function groundwell.lock_models(p_collection text, p_exclusive boolean)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  if p_exclusive then
    perform pg_advisory_xact_lock(hashtext('groundwell'), hashtext(p_collection));
  else
    perform pg_advisory_xact_lock_shared(hashtext('groundwell'), hashtext(p_collection));
  end if;
end;
$$;

-- Deletes the jobs of models that the collection no longer uses. Their vectors are pruned a minute
-- later, so that searches already under way can finish.
create or replace function groundwell.retire_unused_models(p_collection text)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_collection groundwell.collections := groundwell.collection_named(p_collection);
begin
  perform groundwell.lock_scopes(
    array(select id from groundwell.scopes where collection = p_collection));
  delete from groundwell.embedding_jobs
  where collection = p_collection and model_id = any(array(
    select id from groundwell.models
    except select unnest(array[v_collection.model_id, v_collection.next_model_id])));
  update groundwell.scopes set prune_at = now() + interval '1 minute'
  where collection = p_collection;
end;
$$;

-- Counts, up to p_at_most, the texts that have a vector from the model in use and none from the
-- next. p_refused chooses between those that the provider refused and those still queued.
create or replace function groundwell.count_gaps(
  p_collection groundwell.collections, p_refused boolean, p_at_most bigint
)
returns bigint
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select count(*) from (
    select from groundwell.embedding_jobs e
    where e.collection = p_collection.name and e.model_id = p_collection.next_model_id
      and (e.due_at = 'infinity') = p_refused and exists (
        select from groundwell.vectors v
        where v.scope_id = e.scope_id and v.model_id = p_collection.model_id
          and v.text_hash = e.text_hash
        offset 0)
    limit p_at_most) gaps
$$;

-- Whether the next model has refused over 1% of the texts, which would lose their vectors in a
-- switch.
create or replace function groundwell.has_refused_too_many(p_collection groundwell.collections)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_needed bigint := 99 * groundwell.count_gaps(p_collection, true, null);
begin
  return v_needed > (
    select count(*) from (
      select from groundwell.scopes s
      join groundwell.vectors v on v.scope_id = s.id and v.model_id = p_collection.next_model_id
      where s.collection = p_collection.name limit v_needed) stored);
end;
$$;

-- Switches to the next model once it has embedded every text that the one in use has. Texts that
-- neither has embedded are ignored, or steady writes could delay the switch for ever.
create or replace function groundwell.finish_switch(
  p_collection text, p_accept_refusals boolean default false
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_version xid := (select xmin from groundwell.collections where name = p_collection);
  v_collection groundwell.collections := groundwell.collection_named(p_collection);
begin
  if v_collection.next_model_id is null or groundwell.count_gaps(v_collection, false, 1) > 0
    or not p_accept_refusals and groundwell.has_refused_too_many(v_collection)
  then
    return;
  end if;
  -- Switch only if set_model has not changed the row since the checks above. Comparing xmin also
  -- detects a change that was then undone.
  update groundwell.collections set model_id = next_model_id, next_model_id = null
  where name = p_collection and xmin = v_version;
  if found then
    perform groundwell.retire_unused_models(p_collection);
  end if;
end;
$$;

-- p_spec is PROVIDER:NAME@DIMENSIONS, or null for keywords alone. Naming the model that is
-- serving cancels a switch. Only the indexers know the providers, and they report an unknown one.
create or replace function groundwell.set_model(p_collection text, p_spec text)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_spec text := nullif(p_spec, 'none');
  v_dimensions integer := substring(v_spec from '^[a-z0-9_]+:.+@(\d{1,4})$');
  v_collection groundwell.collections;
  v_model_id smallint;
begin
  if v_spec is not null and coalesce(v_dimensions, 0) not between 1 and 4000 then
    perform groundwell.refuse(
      format('%L is not a model with 1 to 4,000 dimensions.', v_spec),
      'Write PROVIDER:NAME@DIMENSIONS, such as openai:text-embedding-3-small@1536.');
  end if;
  perform groundwell.lock_models(p_collection, p_exclusive => true);
  perform from groundwell.collections where name = p_collection for no key update;
  v_collection := groundwell.collection_named(p_collection);
  insert into groundwell.models (spec, dimensions)
  select v_spec, v_dimensions
  where v_spec is not null and not exists (select from groundwell.models where spec = v_spec)
  on conflict do nothing;
  v_model_id := (select id from groundwell.models where spec = v_spec);
  if v_model_id is not distinct from coalesce(v_collection.next_model_id, v_collection.model_id)
  then
    return;
  end if;

  update groundwell.collections
  set model_id = case when v_model_id is not null then coalesce(model_id, v_model_id) end,
    next_model_id = case when model_id <> v_model_id then v_model_id end
  where name = p_collection;
  perform groundwell.retire_unused_models(p_collection);
  perform groundwell.queue_texts(s.id, array(
    select text_hash from groundwell.chunks where scope_id = s.id and text_hash is not null
    order by document_id, ordinal), groundwell.size_class(s.chunk_count))
  from groundwell.scopes s where s.collection = p_collection;
  perform groundwell.finish_switch(p_collection);
  perform groundwell.wake(p_collection);
end;
$$;
