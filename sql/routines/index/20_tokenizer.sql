-- The one tokeniser, for texts and queries alike. BM25 is computed as an inner product: a text
-- stores its saturated term frequencies as a sparsevec, and a query carries the inverse document
-- frequencies.

-- Raise this when the same text would give other terms. Stored chunks are then tokenised again in
-- the background, and no file is read or embedded again.
create or replace function groundwell.tokenizer_version()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 1 $$;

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

-- Each word's stem, and for an identifier its parts as well as the whole. `is_stop_word` marks
-- English stop words outside identifiers. pg_c_utf8 makes this the same in every database.
create or replace function groundwell.token_terms(p_tokens text[])
returns table (token text, term integer, is_stop_word boolean)
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
begin
  return query
  with words as materialized (
    select token, word, word ~ '_|.[[:upper:]]' as may_split
    from (
      select token, string_to_table(regexp_replace(
        case when octet_length(token) = length(token) then token
          else groundwell.fold_text(token) end collate pg_c_utf8,
        '[^[:alnum:]_]+', ' ', 'g'), ' ') as word
      from unnest(p_tokens) token
    ) split
    where length(word) between 1 and 128
  ),
  identifiers as materialized (
    select token, array_remove(string_to_array(lower(regexp_replace(word,
      '(?<=[[:lower:][:digit:]])(?=[[:upper:]])|(?<=[[:upper:]])(?=[[:upper:]][[:lower:]]{2})',
      '_', 'g')), '_'), '') as parts
    from words where may_split
  ),
  forms as (
    select token, lower(word) as form, true as is_plain from words where not may_split
    union all
    select token, unnest(parts), false from identifiers
    union all
    select token, array_to_string(parts, ''), false from identifiers where cardinality(parts) > 1
  )
  select token, (hashtext(coalesce(stem, form) collate "C") & 2147483647) % 1000000000 + 1,
    is_plain and stem is null
  from (
    select *, (ts_lexize('pg_catalog.english_stem', form))[1] as stem from forms offset 0) stems;
end;
$$;

create or replace function groundwell.terms(p_text text)
returns table (term integer, occurrences integer, is_stop_word boolean)
language plpgsql immutable strict parallel safe rows 80
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select t.term, count(*)::integer, bool_and(t.is_stop_word)
  from groundwell.token_terms(string_to_array(p_text, ' ')) t group by 1;
end;
$$;

-- For a constant list of words, which the planner then tokenises once.
create or replace function groundwell.term_set(p_text text)
returns integer[]
language sql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$ select array(select term from groundwell.terms(p_text)) $$;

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

-- The weights of each text, in order. A word is stemmed once, however many of the texts hold it.
create or replace function groundwell.weigh_texts(p_texts text[], p_typical_length float8)
returns sparsevec[]
language plpgsql immutable parallel safe
set search_path = public, extensions, pg_temp
set enable_nestloop = off
set enable_mergejoin = off
set work_mem = '64MB'
set jit = off
as $$
begin
  return array(
    with tokens as materialized (
      select place, string_to_table(replace(content, E'\n', ' '), ' ') collate "C" as token
      from unnest(p_texts) with ordinality t (content, place)
    ),
    counts as (
      select place, term, count(*)::float8 as occurrences, bool_and(is_stop_word) as is_stop_word
      from tokens
      join groundwell.token_terms(array(select distinct token from tokens)) t using (token)
      group by 1, 2
    ),
    weighed as (
      select place, groundwell.weigh(array_agg(term), array_agg(occurrences),
        coalesce(sum(occurrences) filter (where not is_stop_word), 1) / p_typical_length) as weights
      from counts group by place
    )
    select coalesce(weights, '{}/1000000000')
    from generate_subscripts(p_texts, 1) place left join weighed using (place) order by place);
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
