-- BM25 as an inner product. A text stores its saturated term frequencies as a sparsevec, and a
-- query carries the inverse document frequencies.

-- How quickly the repeats of a term stop adding to a score.
create or replace function groundwell.bm25_k1()
returns float8
language sql immutable parallel safe
set search_path = public, extensions, pg_temp
as $$ select 1.2 $$;

-- How much a text's length counts against it.
create or replace function groundwell.bm25_b()
returns float8
language sql immutable parallel safe
set search_path = public, extensions, pg_temp
as $$ select 0.75 $$;

create or replace function groundwell.bm25_idf(p_holders bigint, p_total bigint)
returns float8
language plpgsql immutable parallel safe
set search_path = public, extensions, pg_temp
as $$
begin
  return ln((greatest(p_total, p_holders, 1) + 1) / (greatest(p_holders, 1) + 0.5::float8));
end;
$$;

-- The BM25 weights of p_count texts, in order. The four arrays have an element for each term of
-- each text: the text's number, the term, its frequency, and its field's length divided by a
-- typical length. That fixed length replaces BM25's average, so that one document's weights never
-- depend on another's.
create or replace function groundwell.bm25_weights(
  p_count integer, p_places integer[], p_terms integer[], p_frequencies float8[],
  p_relative_lengths float8[]
)
returns sparsevec[]
language plpgsql immutable parallel safe
set search_path = public, extensions, pg_temp
as $$
declare
  c_k1 constant float8 := groundwell.bm25_k1();
  c_b constant float8 := groundwell.bm25_b();
begin
  return array(
    -- An integer with an exponent is much quicker to print than a float.
    select concat('{', string_agg(term || ':' || (1000 * frequency * (c_k1 + 1)
      / (frequency + c_k1 * (1 - c_b + c_b * length)))::integer || 'e-3', ','), '}/1000000000')
    from (
      select unnest(p_places), unnest(p_terms), unnest(p_frequencies), unnest(p_relative_lengths)
      union all
      select generate_series(1, p_count), null, null, null) t (place, term, frequency, length)
    group by place order by place);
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

-- The weights of each text, in order, with those of its title as a second field, and the forms for
-- the dictionary. A token is stemmed once, however many of the texts hold it.
create or replace function groundwell.weigh_texts(
  p_texts text[], p_typical_length float8, p_language text default 'english',
  p_titles text[] default '{}', out weights sparsevec[], out forms text[]
)
language plpgsql immutable parallel safe
set search_path = public, extensions, pg_temp
-- Force hash joins, because the planner cannot estimate how many tokens there are.
set enable_nestloop = off
set enable_mergejoin = off
as $$
#variable_conflict use_column
declare
  c_typical_title constant float8 := 4;
begin
  with tokens as materialized (
    -- Also cut at four marks that no form can span. Code then has a third fewer distinct tokens.
    select place::integer, in_title, unnest(array_remove(string_to_array(
      replace(replace(replace(replace(replace(
        content, E'\n', ' '), '(', ' '), '[', ' '), '=', ' '), '"', ' '), ' '), '')) collate "C"
      as token
    from (
      select *, false from unnest(p_texts) with ordinality
      union all
      select *, true from unnest(p_titles) with ordinality) t (content, place, in_title)
  ),
  stemmed as materialized (
    select * from groundwell.token_forms(array(select distinct token from tokens), p_language)
  ),
  vocabulary as materialized (
    select token, role, false as in_title, groundwell.term_of(form) as term from stemmed
    union all
    select token, kind, true, groundwell.term_of(title_form, true) from stemmed, lateral (
      select form, role
      union all
      select unnest(groundwell.word_starts(word)), 'start' where role in ('word', 'stop word')
    ) f (title_form, kind)
    where (token in (select token from tokens where in_title)) is true
  ),
  counts as materialized (
    select place, term, bool_or(in_title) as in_title,
      case when bool_and(role = 'start') then 1 else count(*)::float8 end as occurrences,
      bool_or(role in ('word', 'whole') or in_title and role = 'stop word') as adds_length
    from (
      select place, term, in_title, role from tokens join vocabulary using (token, in_title)
      union all
      select place::integer, groundwell.term_of(groundwell.whole_title(title)), true, 'title'
      from unnest(p_titles) with ordinality t (title, place)) found
    where term is not null group by 1, 2
  ),
  lengths as (
    select place, in_title, coalesce(sum(occurrences) filter (where adds_length), 1)
      / case when in_title then c_typical_title else p_typical_length end as length
    from counts group by 1, 2
  )
  select groundwell.bm25_weights(cardinality(p_texts),
      array_agg(place), array_agg(term), array_agg(occurrences), array_agg(length)),
    array(select distinct form collate "C" from stemmed where length(form) between 2 and 40)
  into weights, forms
  from counts join lengths using (place, in_title);
end;
$$;
