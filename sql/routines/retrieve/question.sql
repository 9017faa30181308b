-- Validates a search request, and builds its groundwell.question.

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

-- Anyone can call with the anon key, so the work of one call is bounded: a longer query is cut, and
-- so is a request for more hits.
create or replace function groundwell.within_anon_limits(p_question groundwell.question)
returns groundwell.question
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_collection groundwell.collections := groundwell.collection_named(p_question.collection);
begin
  if length(p_question.words) > v_collection.max_anon_query_characters then
    p_question.words := left(p_question.words, v_collection.max_anon_query_characters);
    p_question.notice := format('With the anon key, keywords are taken from a query''s first %s '
      'characters. Sign in, or raise max_anon_query_characters in groundwell.collections.',
      v_collection.max_anon_query_characters);
  end if;
  if greatest(p_question.page_size, p_question.hit_count) > v_collection.max_anon_hits then
    p_question.page_size := least(p_question.page_size, v_collection.max_anon_hits);
    p_question.hit_count := least(p_question.hit_count, v_collection.max_anon_hits);
    p_question.notice := concat_ws(' ', p_question.notice,
      format('With the anon key, a search gives %s hits at most. '
        'Sign in, or raise max_anon_hits in groundwell.collections.', v_collection.max_anon_hits));
  end if;
  return p_question;
end;
$$;

-- Validates a request and returns it as a question. Its vector is compared only with those of
-- p_model, which defaults to the model now in use. The last three arguments are described with
-- the type groundwell.question.
create or replace function groundwell.ask(
  p_collection text, p_query text, p_embedding vector, p_model text, p_filters jsonb,
  p_page_size integer, p_hit_count integer, p_purpose text
)
returns groundwell.question
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_question groundwell.question := row(
    p_collection, p_query, null, null, coalesce(p_filters, '{}'),
    p_page_size, coalesce(p_hit_count, p_page_size), p_purpose, null, null);
  v_serving_id smallint;
  v_model groundwell.models;
begin
  if p_query is null and p_embedding is null then
    perform groundwell.refuse('There is nothing to search for.', 'Give a query or a vector.');
  elsif length(p_query) > 200000 then
    perform groundwell.refuse('The query has over 200,000 characters.', 'Shorten it.');
  elsif (least(p_page_size, v_question.hit_count) >= 1 and p_page_size <= 25000
    and v_question.hit_count <= 25000) is not true
  then
    perform groundwell.check_limit('p_limit', p_page_size, 25000),
      groundwell.check_limit('p_count', v_question.hit_count, 25000);
  end if;
  if current_setting('role') = 'anon' then
    v_question := groundwell.within_anon_limits(v_question);
  end if;
  if p_embedding is not null then
    v_serving_id := (groundwell.collection_named(p_collection)).model_id;
    select * into v_model from groundwell.models
    where case when p_model is null then id = v_serving_id else spec = p_model end;
    if pg_is_in_recovery() and v_model.id is distinct from v_serving_id then
      -- Refuse on a replica that has not yet replayed a switch of model, since it has only some of
      -- that model's vectors.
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

-- Checks the collection's limits for the match_* RPCs, which apps call directly, and returns
-- p_limit. The Python functions apply the limits in their own settings, so the RPCs that they call
-- skip this.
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
  elsif length(p_query) > v_collection.max_anon_query_characters
    and current_setting('role') = 'anon'
  then
    perform groundwell.refuse(
      format('The query has %s characters, over the limit of %s for the anon key.',
        length(p_query), v_collection.max_anon_query_characters),
      'Shorten it, sign in, or raise max_anon_query_characters in groundwell.collections.');
  end if;
  perform groundwell.check_limit(p_limit_name, p_limit, v_collection.max_limit,
    'Ask for fewer, or raise max_limit in groundwell.collections.');
  return p_limit;
end;
$$;

select groundwell.grant_to_readers(array[
  'groundwell.read_vector',
  'groundwell.ask',
  'groundwell.within_match_limits'
]);
