-- The best chunks in the posting lists, by the MaxScore algorithm. A chunk that holds only common
-- terms cannot reach the top, so their long lists are not read. They are searched for the chunks
-- that the rarer terms give.

-- The terms whose posting lists are used, heaviest first. In a short query any one term can decide,
-- so all are. In a long one, those with the most weight for each posting are taken first.
create or replace function groundwell.selective_terms(p_terms groundwell.query_term[])
returns groundwell.query_term[]
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  c_short constant integer := 12;
  c_most_entries constant integer := 25000;
begin
  return array(
    select t from (
      select t, row_number() over by_worth as place, sum(t.chunks) over by_worth as entries
      from unnest(p_terms) t window by_worth as (order by t.weight ^ 3 / t.chunks desc, t.term)
    ) placed
    where place <= c_short or entries <= c_most_entries order by (t).weight desc, place);
end;
$$;

-- The p_count best of the chunks that hold one of the first p_read terms, and the lowest of their
-- scores if there are that many. A key is the scope's place in the list and the chunk's number.
-- Scores are in the entries' units, with p_bonuses added for each term that the chunk holds.
create or replace function groundwell.score_postings(
  p_scope_ids integer[], p_terms groundwell.query_term[], p_bonuses float8[], p_read integer,
  p_least float8, p_count integer, out keys bigint[], out threshold float8
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
begin
  select coalesce(array_agg(key), '{}'), case when count(*) = p_count then min(score) end
  into keys, threshold
  from (
    select (s.ordinality << 40) + g.first_number + c.place as key, c.score
    from unnest(p_scope_ids) with ordinality s (id),
      lateral (select first_number from groundwell.segments where scope_id = s.id offset 0) g,
      lateral (
        with lists as materialized (
          -- Joining nothing to an array takes it out of TOAST, once and not for each search in it.
          select t.ordinality <= p_read as is_read, t.weight, p_bonuses[t.ordinality] as bonus,
            p.entries || '{}'::integer[] as entries
          from unnest(p_terms) with ordinality t, lateral (
            select entries from groundwell.postings
            where scope_id = s.id and first_number = g.first_number and term = t.term offset 0) p
        ),
        partial as materialized (
          select entry >> 10 as place, sum(weight * (entry & 1023) + bonus) as score
          from (select weight, bonus, unnest(entries) as entry from lists where is_read) e
          group by 1
        ),
        found as (
          select f.place, f.score, l.weight * (f.entry & 1023) + l.bonus as added
          from lists l, lateral (
            -- A binary search, which gives the last entry that is not above the one asked for.
            select *, l.entries[width_bucket(place << 10 | 1023, l.entries)] as entry
            from partial offset 0) f
          where not l.is_read and f.entry >> 10 = f.place
          union all (
            select place, score, 0 from partial where score >= p_least
            order by 2 desc, 1 desc limit p_count)
        )
        select place, min(score) + sum(added) as score from found
        group by 1 having min(score) + sum(added) >= p_least
      ) c
    order by 2 desc, 1 desc limit p_count) best;
end;
$$;

-- How many terms to read so that the others together cannot reach p_threshold, or more if that is
-- less work. Reading an entry takes about twice as long as one search of a list.
create or replace function groundwell.terms_to_read(
  p_terms groundwell.query_term[], p_bonuses float8[], p_threshold float8
)
returns integer
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select ordinality from (
      select ordinality, sum(chunks) over (order by ordinality) as entries,
        sum(1023 * weight + p_bonuses[ordinality]) over (
          order by ordinality rows between 1 following and unbounded following) as reach
      from unnest(p_terms) with ordinality) t
    where reach is null or reach < p_threshold
    order by entries * (2 + cardinality(p_terms) - ordinality) limit 1);
end;
$$;

-- The fewest terms that have p_entries between them. It is all the terms if reading those few and
-- searching the others' lists would be over p_share of the work of reading every list.
create or replace function groundwell.terms_with_entries(
  p_terms groundwell.query_term[], p_entries integer, p_share float8
)
returns integer
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return coalesce((
    select min(ordinality) from (
      select ordinality, sum(chunks) over (order by ordinality) as entries,
        sum(chunks) over () as total
      from unnest(p_terms) with ordinality) t
    where entries >= p_entries
      and entries * (2 + cardinality(p_terms) - ordinality) < p_share * 2 * total
  ), cardinality(p_terms));
end;
$$;

-- The keys of the p_count best posted chunks that hold all of p_required. If p_is_approximate, a
-- chunk with none of the rarer terms is left out even where it could be among them.
create or replace function groundwell.top_postings(
  p_scope_ids integer[], p_terms groundwell.query_term[], p_required integer[], p_count integer,
  p_is_approximate boolean
)
returns bigint[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  -- For each required term. It is more than any score, which spares a second aggregate.
  c_bonus constant float8 := 1e9;
  v_bonuses float8[] :=
    array(select c_bonus * (term = any(p_required))::integer from unnest(p_terms));
  v_least float8 := (select coalesce(sum(bonus), 0) from unnest(v_bonuses) bonus);
  -- An exact search first reads just enough to learn a threshold.
  v_read integer := case when p_is_approximate
    then groundwell.terms_with_entries(p_terms, 7 * p_count, 0.8)
    else groundwell.terms_with_entries(p_terms, p_count, 0.3) end;
  v_best record := groundwell.score_postings(
    p_scope_ids, p_terms, v_bonuses, v_read, v_least, p_count);
  v_needed integer;
begin
  if p_is_approximate and v_best.threshold is not null then
    return v_best.keys;
  end if;
  v_least := greatest(v_least, v_best.threshold);
  v_needed := groundwell.terms_to_read(p_terms, v_bonuses, v_least);
  if v_needed > v_read then
    v_best := groundwell.score_postings(
      p_scope_ids, p_terms, v_bonuses, v_needed, v_least - 0.001, p_count);
  end if;
  return v_best.keys;
end;
$$;
