-- BM25 as an inner product. A text stores its saturated term frequencies as a sparsevec, and a
-- query carries the inverse document frequencies.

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

-- The weights of each text, in order, and the words worth completing or correcting a query to. A
-- token is stemmed once, however many of the texts hold it.
create or replace function groundwell.weigh_texts(
  p_texts text[], p_typical_length float8, p_language text default 'english',
  out weights sparsevec[], out words text[], out terms integer[]
)
language plpgsql immutable parallel safe
set search_path = public, extensions, pg_temp
set enable_nestloop = off
set enable_mergejoin = off
set work_mem = '64MB'
set jit = off
as $$
#variable_conflict use_column
begin
  with tokens as materialized (
    select place, string_to_table(replace(content, E'\n', ' '), ' ') collate "C" as token
    from unnest(p_texts) with ordinality t (content, place)
  ),
  vocabulary as materialized (
    select * from groundwell.token_terms(array(select distinct token from tokens), p_language)
  ),
  counts as materialized (
    select place, term, count(*)::float8 as occurrences, bool_or(role = 'word') as adds_length
    from tokens join vocabulary using (token) group by 1, 2
  ),
  -- groundwell.weigh, written out because a call for each text would add half to the time.
  weighed as (
    select place, concat('{', string_agg(
      term || ':' || (occurrences * 2200 / (occurrences + 0.3 + 0.9 * length))::integer || 'e-3',
      ','), '}/1000000000')::sparsevec as weight
    from counts join (
      select place, coalesce(sum(occurrences) filter (where adds_length), 1) / p_typical_length
      from counts group by 1) lengths (place, length) using (place)
    group by place
  )
  select array(
      select coalesce(weight, '{}/1000000000')
      from generate_subscripts(p_texts, 1) place left join weighed using (place) order by place),
    array_agg(word), array_agg(term)
  into weights, words, terms
  from (
    select distinct word collate "C", term from vocabulary
    where role in ('word', 'exact') and length(word) between 3 and 40) known;
end;
$$;
