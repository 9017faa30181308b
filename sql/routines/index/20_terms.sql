-- BM25 as an inner product. A text stores its saturated term frequencies as a sparsevec, and a
-- query carries the inverse document frequencies. Both come from the one tokeniser here.

-- Without accents or compatibility forms, and with unspaced scripts cut into character pairs.
create or replace function groundwell.fold_text(p_text text)
returns text
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
declare
  c_han constant text := '\u3400-\u9fff\U00020000-\U0003134f';
  -- Thai and Lao, Myanmar, Khmer, kana, Hangul
  c_unspaced constant text :=
    '[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\uac00-\ud7af' || c_han || ']+';
  v_text text;
begin
  if octet_length(p_text) = length(p_text) then
    return p_text;
  end if;
  v_text := normalize(
    regexp_replace(normalize(p_text, nfkd), '[\u0300-\u036f\u00ad]', '', 'g'), nfkc);
  return concat_ws(' ', regexp_replace(v_text, c_unspaced, ' ', 'g'), (
    select string_agg(concat_ws(' ',
      letter || following,
      -- One Han character is a word too.
      case when letter ~ ('[' || c_han || ']') or length(run[1]) = 1 then letter end), ' ')
    from regexp_matches(v_text, c_unspaced, 'g') run,
      unnest(string_to_array(run[1], null), (string_to_array(run[1], null))[2:])
        pair (letter, following)));
end;
$$;

-- Each word's stem, and for an identifier its parts as well as the whole. `is_filler` marks
-- English stop words outside identifiers. pg_c_utf8 makes this the same in every database.
create or replace function groundwell.terms(p_text text)
returns table (term integer, occurrences integer, is_filler boolean)
language plpgsql immutable strict parallel safe rows 80
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  with words as materialized (
    select word, count(*) as n, word ~ '_|.[[:upper:]]' as may_split
    from string_to_table(regexp_replace(
      groundwell.fold_text(p_text) collate pg_c_utf8, '[^[:alnum:]_]+', ' ', 'g'), ' ') word
    where length(word) between 1 and 128
    group by word
  ),
  identifiers as materialized (
    select word, n, array_remove(string_to_array(lower(regexp_replace(word,
      '(?<=[[:lower:][:digit:]])(?=[[:upper:]])|(?<=[[:upper:]])(?=[[:upper:]][[:lower:]]{2})',
      '_', 'g')), '_'), '') as parts
    from words where may_split
  ),
  forms as (
    select lower(word) as form, n, true as is_plain from words where not may_split
    union all
    select unnest(parts), n, false from identifiers
    union all
    select array_to_string(parts, ''), n, false from identifiers where cardinality(parts) > 1
  ),
  stems as materialized (
    select form, n, is_plain, (ts_lexize('pg_catalog.english_stem', form))[1] as stem from forms
  )
  select (hashtext(coalesce(stem, form) collate "C") & 2147483647) % 1000000000 + 1,
    sum(n)::integer, bool_and(is_plain and stem is null)
  from stems group by 1;
end;
$$;

-- Weighs term frequencies. A fixed typical length stands for BM25's average, so that one
-- document's weights never depend on another's. A sparsevec holds 16,000 terms at most.
create or replace function groundwell.weigh(
  p_terms integer[], p_frequencies float8[], p_relative_length float8
)
returns sparsevec
language plpgsql immutable parallel safe
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    -- BM25's term-frequency factor, with k1 = 1.2 and b = 0.75.
    select concat('{', string_agg(
      term || ':' || (frequency * 2.2 / (frequency + 0.3 + 0.9 * p_relative_length))::real,
      ','), '}/1000000000')
    from (
      select * from unnest(p_terms, p_frequencies) t (term, frequency)
      order by frequency desc, term limit 16000
    ) kept);
end;
$$;

create or replace function groundwell.weigh_text(p_text text, p_typical_length float8)
returns sparsevec
language plpgsql immutable parallel safe
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select groundwell.weigh(array_agg(term), array_agg(occurrences),
      coalesce(sum(occurrences) filter (where not is_filler), 1) / p_typical_length)
    from groundwell.terms(p_text));
end;
$$;

create or replace function groundwell.unpack(p_weights sparsevec)
returns table (term integer, weight real)
language plpgsql immutable strict parallel safe rows 80
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select split_part(pair, ':', 1)::integer, split_part(pair, ':', 2)::real
  from string_to_table(substr(split_part(p_weights::text, '}', 1), 2), ',') pair;
end;
$$;

-- Rebuilds a scope's document frequencies. The caller holds the scope's lock.
create or replace function groundwell.count_terms(p_scope_id integer)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
set work_mem = '64MB'
set jit = off
as $$
begin
  delete from groundwell.term_statistics where scope_id = p_scope_id;
  insert into groundwell.term_statistics (scope_id, bucket, terms, chunks, documents)
  select p_scope_id, term % 256, array_agg(term), array_agg(chunks), array_agg(documents)
  from (
    select term, sum(chunks)::integer as chunks, count(*)::integer as documents
    from (
      select t.term, count(*) as chunks
      from groundwell.chunks c, groundwell.unpack(c.terms) t
      where c.scope_id = p_scope_id
      group by t.term, c.document_id
    ) by_document
    group by term having sum(chunks) > 1
  ) by_term
  group by 2;

  update groundwell.scopes set churn = 0, (counted_chunks, counted_documents) = (
    select coalesce(sum(chunk_count), 0), count(*)
    from groundwell.documents where scope_id = p_scope_id and state = 'indexed')
  where id = p_scope_id;
end;
$$;

-- How many chunks and documents hold each term. One that the snapshot lacks counts as one of each.
create or replace function groundwell.term_counts(p_scope_id integer, p_terms integer[])
returns table (term integer, chunks integer, documents integer)
language plpgsql stable rows 10
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
begin
  return query
  select q.term, coalesce(t.chunks, 1), coalesce(t.documents, 1)
  from unnest(p_terms) q (term) left join lateral (
    select x.chunks[place] as chunks, x.documents[place] as documents
    from groundwell.term_statistics x, array_position(x.terms, q.term) place
    where x.scope_id = p_scope_id and x.bucket = q.term % 256 offset 0
  ) t on true;
end;
$$;

-- A query's terms with their inverse frequencies among chunks and among documents. Stop words
-- count only when there is nothing else.
create or replace function groundwell.query_terms(p_scope_id integer, p_query text)
returns table (term integer, by_chunk float8, by_document float8, chunks_a_document float8)
language plpgsql stable rows 10
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  with asked as materialized (select * from groundwell.terms(p_query))
  select t.term,
    ln((greatest(s.counted_chunks, 1) + 1) / (t.chunks + 0.5::float8)),
    ln((greatest(s.counted_documents, 1) + 1) / (t.documents + 0.5::float8)),
    t.chunks::float8 / t.documents
  from groundwell.scopes s, groundwell.term_counts(p_scope_id, array(
    select a.term from asked a where not a.is_filler or (select bool_and(is_filler) from asked))) t
  where s.id = p_scope_id
  order by 2 desc, 1 limit 16000;
end;
$$;
