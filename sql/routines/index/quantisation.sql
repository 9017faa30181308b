-- Binary quantisation: in a large scope, one bit per dimension stands in for each vector, to pick
-- which vectors to read. Table `centres` holds each scope's centroid, and `signs` holds the bits:
-- on which side of the centroid a vector lies in each dimension.

-- Stores the binary codes of vectors that were just stored. The caller holds the scope's lock.
create or replace function groundwell.quantise_vectors(
  p_scope_id integer, p_model_id smallint, p_hashes uuid[]
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
set enable_seqscan = off
set jit = off
as $$
declare
  -- Smaller scopes get no binary codes (vectors cut to one bit a dimension). Searches start to use
  -- the codes at 10,000 chunks, so they are ready a little before that.
  c_fewest_chunks constant integer := 8000;
  -- The centroid is computed again each time the vectors double, until it is the mean of this many.
  c_settled constant integer := 4000;
  v_centroid groundwell.centres := (
    select c from groundwell.centres c where scope_id = p_scope_id and model_id = p_model_id);
begin
  if v_centroid is null and (
    select chunk_count < c_fewest_chunks from groundwell.scopes where id = p_scope_id)
  then
    return;
  elsif v_centroid is null or (v_centroid.vector_count < c_settled and exists (
    select from groundwell.vectors where scope_id = p_scope_id and model_id = p_model_id
    offset 2 * v_centroid.vector_count))
  then
    insert into groundwell.centres as c
    select p_scope_id, p_model_id, count(*), avg(embedding) from groundwell.vectors
    where scope_id = p_scope_id and model_id = p_model_id having count(*) > 0
    on conflict (scope_id, model_id) do update
    set vector_count = excluded.vector_count, centre = excluded.centre
    returning c.* into v_centroid;
    delete from groundwell.signs where scope_id = p_scope_id and model_id = p_model_id;
    p_hashes := array(
      select text_hash from groundwell.vectors
      where scope_id = p_scope_id and model_id = p_model_id);
  end if;
  -- Insert with MERGE. An INSERT would give the bits a short varlena header despite plain storage,
  -- and every scan would then have to copy each value before using it.
  merge into groundwell.signs using (
    select h.text_hash, v.embedding
    from unnest(p_hashes) h (text_hash), lateral (
      select x.embedding from groundwell.vectors x
      where x.scope_id = p_scope_id and x.model_id = p_model_id and x.text_hash = h.text_hash
      offset 0) v
  ) stored on false
  when not matched then insert values (
    stored.text_hash, p_scope_id, p_model_id,
    binary_quantize(stored.embedding - v_centroid.centre));
end;
$$;

-- `groundwell db hnsw` builds an index of this name.
create or replace function groundwell.hnsw_name(p_scope_id integer, p_model_id smallint)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select format('signs_hnsw_%s_%s', p_scope_id, p_model_id) $$;

create or replace function groundwell.has_hnsw(p_scope_id integer, p_model_id smallint)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return exists (
    select from pg_index
    where indexrelid = to_regclass('groundwell.' || groundwell.hnsw_name(p_scope_id, p_model_id))
      and indisvalid);
end;
$$;
