-- Which model a collection uses. A second one can be filled beside it and then take over.

-- Commits share this lock, so a change of model sees every chunk or is seen by its commit.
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

-- Vectors of a model that is no longer used stay a minute, for searches already under way.
create or replace function groundwell.schedule_pruning(p_collection text)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.lock_scopes(
    array(select id from groundwell.scopes where collection = p_collection));
  update groundwell.scopes set prune_at = now() + interval '1 minute'
  where collection = p_collection;
end;
$$;

create or replace function groundwell.finish_switch(p_collection text)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  update groundwell.collections c set model_id = next_model_id, next_model_id = null
  where c.name = p_collection and c.next_model_id is not null and not exists (
    select from groundwell.embedding_jobs e
    where e.collection = c.name and e.model_id = c.next_model_id and e.due_at < 'infinity');
  if found then
    perform groundwell.schedule_pruning(p_collection);
  end if;
end;
$$;

-- p_spec is PROVIDER:NAME@DIMENSIONS, or null for keywords alone. Naming the model that is
-- serving cancels a switch.
create or replace function groundwell.set_model(p_collection text, p_spec text)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_spec text := nullif(p_spec, 'none');
  v_dimensions integer := substring(v_spec from '^(?:gemini|openai|local):.+@(\d{1,4})$');
  v_collection groundwell.collections;
  v_model_id smallint;
begin
  if v_spec is not null and coalesce(v_dimensions, 0) not between 1 and 4000 then
    perform groundwell.refuse(
      format('%L is not a model with 1 to 4,000 dimensions.', v_spec),
      'Write PROVIDER:NAME@DIMENSIONS, such as openai:text-embedding-3-small@1536.');
  end if;
  perform groundwell.lock_models(p_collection, p_exclusive => true);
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
  perform groundwell.schedule_pruning(p_collection);
  perform groundwell.queue_texts(s.id, array(
    select text_hash from groundwell.chunks where scope_id = s.id order by document_id, ordinal))
  from groundwell.scopes s where s.collection = p_collection;
  perform groundwell.finish_switch(p_collection);
  perform groundwell.wake(p_collection);
end;
$$;
