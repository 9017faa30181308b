-- Search, from a checked question to ranked chunks with their text.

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
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_collection groundwell.collections := groundwell.collection_named(p_collection);
  v_question groundwell.question := row(p_query, null, null, coalesce(p_filters, '{}'));
  v_model groundwell.models;
begin
  if p_query is null and p_embedding is null then
    perform groundwell.refuse('There is nothing to search for.', 'Give a query or a vector.');
  elsif length(p_query) > v_collection.max_query_characters then
    perform groundwell.refuse(
      format('The query has %s characters, over the limit of %s.',
        length(p_query), v_collection.max_query_characters),
      'Shorten it, or raise max_query_characters in groundwell.collections.');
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

create or replace function groundwell.check_limit(p_name text, p_limit integer, p_most integer)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if (p_limit between 1 and p_most) is not true then
    perform groundwell.refuse(
      format('%s is %s, outside the limit of 1 to %s.', p_name, quote_nullable(p_limit), p_most),
      'Ask for fewer, or raise max_limit in groundwell.collections.');
  end if;
end;
$$;

-- `signals` holds each signal's share of the score.
create or replace function groundwell.rank(
  p_access groundwell.access, p_question groundwell.question, p_limit integer
)
returns table (document_id bigint, ordinal integer, score float8, signals jsonb)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_access groundwell.access := groundwell.narrow(p_access, p_question.filters);
begin
  if v_access.chunk_count = 0 then
    return;
  elsif v_access.collection = 'code' then
    return query select * from groundwell.rank_code(v_access, p_question, p_limit);
  else
    return query select * from groundwell.rank_knowledge(v_access, p_question, p_limit);
  end if;
end;
$$;

-- One chunk with everything that a hit shows.
create or replace function groundwell.chunk_details(p_document_id bigint, p_ordinal integer)
returns table (
  path text, source text, source_id text, source_type text, heading text,
  document_date timestamptz, content text, start_offset integer, end_offset integer,
  start_line integer, end_line integer, language text, page integer, speaker text, seconds float8
)
language plpgsql stable rows 1
set search_path = public, extensions, pg_temp
-- Planning its joins again for each hit took longer than running them.
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
begin
  return query
  select d.title, groundwell.table_name(w.source), d.source_key::text collate "default",
    d.source_type, t.heading, d.document_date, t.content, c.start_offset, c.end_offset,
    t.start_line, t.end_line, d.language, t.page, t.speaker, t.seconds
  from groundwell.chunks c
  join groundwell.chunk_texts t using (document_id, ordinal)
  join groundwell.documents d on d.id = c.document_id
  join groundwell.watches w on w.id = d.watch_id
  where c.document_id = p_document_id and c.ordinal = p_ordinal;
end;
$$;

create or replace function groundwell.search(
  p_access groundwell.access, p_query text, p_embedding vector, p_model text, p_filters jsonb,
  p_limit integer
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_question groundwell.question :=
    groundwell.ask(p_access.collection, p_query, p_embedding, p_model, p_filters);
begin
  -- Functions ask for more chunks than hits, since they merge neighbours.
  perform groundwell.check_limit(
    'p_limit', p_limit, 25 * (groundwell.collection_named(p_access.collection)).max_limit);
  return jsonb_build_object(
    'freshness', groundwell.search_freshness(p_access, v_question),
    'chunks', (
      select coalesce(jsonb_agg(
        to_jsonb(c) || jsonb_build_object('ordinal', r.ordinal, 'score', r.score)
        order by r.ordinality), '[]')
      from groundwell.rank(p_access, v_question, p_limit) with ordinality r,
        groundwell.chunk_details(r.document_id, r.ordinal) c));
end;
$$;

-- For the functions: chunks and freshness from one snapshot, as one value that no row cap cuts.
-- The defaults are for GET, which cannot send a null.
create or replace function public.groundwell_search(
  p_collection text,
  p_scope text,
  p_query text default null,
  p_embedding text default null,
  p_model text default null,
  p_filters jsonb default null,
  p_limit integer default null
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.search(
    groundwell.access_to(p_collection, p_scope), p_query, groundwell.read_vector(p_embedding),
    p_model, p_filters, p_limit
  );
end;

select groundwell.grant_to_readers(array[
  'groundwell.read_vector', 'groundwell.search', 'public.groundwell_search'
]);
