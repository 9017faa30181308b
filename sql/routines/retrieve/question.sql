-- Checks what a search is asked.

-- A vector in pgvector's form or, to fit in a URL, as big-endian 16-bit integers in base64url.
create or replace function groundwell.read_vector(p_text text)
returns vector
language plpgsql immutable strict
set search_path = public, extensions, pg_temp
as $$
declare
  v_bytes bytea;
begin
  if p_text ~ '^\s*\[' then
    return p_text::vector;
  end if;
  v_bytes := decode(
    translate(p_text, '-_', '+/') || repeat('=', (4 - length(p_text) % 4) % 4), 'base64');
  return array(
    select ((get_byte(v_bytes, i) # 128) - 128) * 256 + get_byte(v_bytes, i + 1)
    from generate_series(0, length(v_bytes) - 2, 2) i order by i)::vector;
end;
$$;

-- A vector is compared only with those of p_model, which defaults to the model that is serving.
create or replace function groundwell.ask(
  p_collection text, p_query text, p_embedding vector, p_model text, p_filters jsonb
)
returns groundwell.question
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_collection groundwell.collections := groundwell.collection_named(p_collection);
  v_question groundwell.question := row(p_query, null, null, coalesce(p_filters, '{}'));
  v_model groundwell.models;
begin
  if p_query is null and p_embedding is null then
    perform groundwell.refuse('There is nothing to search for.', 'Give a query or a vector.');
  elsif length(p_query) > 200000 then
    perform groundwell.refuse('The query has over 200,000 characters.', 'Shorten it.');
  end if;
  perform groundwell.check_filters(v_question.filters);
  if p_embedding is not null then
    select * into v_model from groundwell.models
    where case when p_model is null then id = v_collection.model_id else spec = p_model end;
    if pg_is_in_recovery() and v_model.id is distinct from v_collection.model_id then
      -- It lags behind a switch, so it has only some of that model's vectors.
      raise exception using errcode = 'PT409', message = 'This replica serves another model.',
        hint = 'Ask the primary.';
    elsif found then
      v_question.model_id := v_model.id;
      v_question.embedding := groundwell.unit_vector(p_embedding, v_model);
    elsif p_model is not null then
      perform groundwell.refuse(
        format('Nothing was indexed with model %L.', left(p_model, 200)),
        'Embed the query with the model that index_status names.');
    end if;
  end if;
  return v_question;
end;
$$;

-- For the match_* RPCs, which apps call directly. The functions have limits of their own in their
-- settings, so the RPCs that they call have only fixed ceilings. Returns p_limit.
create or replace function groundwell.within_match_limits(
  p_collection text, p_query text, p_limit_name text, p_limit integer
)
returns integer
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_collection groundwell.collections := groundwell.collection_named(p_collection);
begin
  if length(p_query) > v_collection.max_query_characters then
    perform groundwell.refuse(
      format('The query has %s characters, over the limit of %s.',
        length(p_query), v_collection.max_query_characters),
      'Shorten it, or raise max_query_characters in groundwell.collections.');
  end if;
  perform groundwell.check_limit(p_limit_name, p_limit, v_collection.max_limit,
    'Ask for fewer, or raise max_limit in groundwell.collections.');
  return p_limit;
end;
$$;

select groundwell.grant_to_readers(array[
  'groundwell.read_vector', 'groundwell.ask', 'groundwell.within_match_limits'
]);
