-- Finds the best chunks in the posting lists, by the MaxScore algorithm. A chunk that holds only
-- common words cannot reach the top, so their long lists are not read in full. The chunks that the
-- rarer words give are looked up in them by binary search.

-- What a chunk that holds all the words of a short query gets on top of its BM25. It is more than
-- any BM25, so such chunks come first. One that lacks only the unfinished word gets half.
create or replace function groundwell.all_words_bonus()
returns float8
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 1e4 $$;

-- Two bit masks: one with the bits of all the query's words, and one without the word that is still
-- being typed. A chunk whose matched words give the same mask holds them all. Null where there are
-- no such words.
create or replace function groundwell.word_masks(
  p_query groundwell.query, out all_words integer, out finished_words integer
)
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  v_word groundwell.query_word;
begin
  foreach v_word in array p_query.words loop
    continue when v_word.mask = 0;
    all_words := coalesce(all_words, 0) | v_word.mask;
    if v_word.typing is distinct from 'unfinished' then
      finished_words := coalesce(finished_words, 0) | v_word.mask;
    end if;
  end loop;
end;
$$;

-- The numbers of the words whose posting lists are used, heaviest first. A short query uses all its
-- words. A long one uses those with the most weight for the length of their lists.
create or replace function groundwell.selective_words(p_words groundwell.query_word[])
returns integer[]
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  c_fewest_words constant integer := 12;
  c_most_entries constant integer := 35000;
begin
  return array(
    select ordinality from (
      select *, row_number() over by_worth as place, sum(chunks) over by_worth as entries
      from unnest(p_words) with ordinality where role not in ('stop word', 'excluded')
      window by_worth as (order by weight ^ 3 / greatest(chunks, 1) desc, ordinality)) placed
    where place <= c_fewest_words or entries <= c_most_entries order by weight desc, place);
end;
$$;

-- The p_count best chunks among those in the lists of the words p_read, best first. The lists of
-- the words p_searched add to their scores. A key is the scope's place in p_scope_ids and the
-- chunk's number.
--
-- A bit mask records which query words a chunk holds. Each word has two bits, one for each half if
-- it is split in two, and any other match sets both. A chunk whose mask equals one from
-- groundwell.word_masks holds all the words, and gets groundwell.all_words_bonus.
create or replace function groundwell.score_postings(
  p_scope_ids integer[], p_terms groundwell.weighted_term[], p_read integer[], p_searched integer[],
  p_all_words integer, p_finished_words integer, p_count integer,
  out keys bigint[], out scores float8[]
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
declare
  c_bits constant integer := groundwell.posting_weight_bits();
  c_weight_mask constant integer := (1 << c_bits) - 1;
  c_scale constant float8 := groundwell.posting_weight_scale();
  c_bonus constant float8 := groundwell.all_words_bonus();
  -- If half of a split word has a longer list than this, as "the" does, the list is not read in
  -- full. It is only searched for the chunks that the other half gives.
  c_longest_half constant integer := 5000;
begin
  select coalesce(array_agg(key), '{}'), array_agg(score) into keys, scores
  from (
    select (s.ordinality << 40) + g.first_number + c.place as key, c.score
    from unnest(p_scope_ids) with ordinality s (id),
      lateral (select first_number from groundwell.segments where scope_id = s.id offset 0) g,
      lateral (
        with lists as materialized (
          -- groundwell.posting_lists, written out to spare a call for each segment.
          select t.word = any(p_read)
              and (t.weight > 0 or bounds[at + 1] - bounds[at] <= c_longest_half) as is_read,
            (not t.is_guess)::integer * t.weight / c_scale as weight,
            t.is_guess::integer * t.weight / c_scale as guess_weight,
            t.mask, entries[bounds[at] + 1:bounds[at + 1]] as entries
          from unnest(p_terms) t, lateral (
            select array_position(terms, t.term) as at, bounds, entries from groundwell.postings
            where scope_id = s.id and first_number = g.first_number and last_term >= t.term
            order by last_term limit 1) block
          where t.word = any(p_read || p_searched) and at is not null
        ),
        partial as materialized (
          select entry >> c_bits as place, sum(weight * (entry & c_weight_mask)) as score,
            max(guess_weight * (entry & c_weight_mask)) as guess, bit_or(mask) as mask
          from (select weight, guess_weight, mask, unnest(entries) as entry from lists
            where is_read) e
          group by 1
        ),
        found as (
          select f.place, f.score, l.weight * (f.entry & c_weight_mask) as added,
            greatest(f.guess, l.guess_weight * (f.entry & c_weight_mask)) as guess,
            f.mask | l.mask as mask
          from lists l, lateral (
            -- A binary search, which gives the last entry that is not above the one asked for.
            select *, l.entries[width_bucket(place << c_bits | c_weight_mask, l.entries)] as entry
            from partial offset 0) f
          where not l.is_read and f.entry >> c_bits = f.place
          union all (
            select place, score, 0, guess, mask from partial
            order by score + guess + case when mask = p_all_words then c_bonus
              when mask & p_finished_words = p_finished_words then c_bonus / 2 else 0 end desc,
              place desc
            limit p_count)
        )
        select place, min(score) + sum(added) + max(guess)
          + case when bit_or(mask) = p_all_words then c_bonus
            when bit_or(mask) & p_finished_words = p_finished_words then c_bonus / 2
            else 0 end as score
        from found group by 1
      ) c
    where c.score > 0 order by 2 desc, 1 desc limit p_count) best;
end;
$$;

-- The keys of the p_count best chunks in the posting lists, and the lowest of their scores if there
-- are that many. `is_complete` says that no other chunk matches. After the first p_exact_count, a
-- chunk with none of the rarer words may be left out although it is among the best.
create or replace function groundwell.top_postings(
  p_scope_ids integer[], p_query groundwell.query, p_terms groundwell.weighted_term[],
  p_count integer, p_exact_count integer,
  out keys bigint[], out threshold float8, out is_complete boolean
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  -- The first pass reads this many entries for each chunk that is wanted, and more if there is to
  -- be no second pass.
  c_entries_a_chunk constant integer := case p_exact_count when 0 then 20 else 7 end;
  -- Reading one entry takes as long as this many binary searches.
  c_searches_a_read constant integer := 2;
  -- BM25's greatest weight. Where some slack is allowed, it is the weight of a word that a text of
  -- typical length has twice, which few entries exceed.
  c_high_weight constant float8 :=
    case when p_exact_count < p_count then 1.4 else groundwell.bm25_k1() + 1 end;
  v_words groundwell.query_word[] := p_query.words;
  v_used integer[] := groundwell.selective_words(p_query.words);
  v_stop_words integer[] := '{}';
  v_masks record := groundwell.word_masks(p_query);
  v_unread_mask integer := 0;
  v_skipped integer := -cardinality(v_used);
  v_word groundwell.query_word;
  v_read integer := 0;
  v_entries bigint := 0;
  v_needed integer := cardinality(v_used);
  v_reach float8 := 0;
  v_best record;
begin
  for place in 1..cardinality(p_query.words) loop
    v_word := v_words[place];
    if v_word.role = 'stop word' then
      v_stop_words := v_stop_words || place;
    end if;
    v_skipped := v_skipped + (v_word.role not in ('stop word', 'excluded'))::integer;
  end loop;
  if v_skipped > 0 then
    -- Take many more chunks, because these scores leave out some words and are only approximate.
    p_count := 2 * p_count + 1100;
  end if;

  -- Choose the words whose lists the first pass reads. Include one that every full match must hold
  -- (its role is not 'extra'), so that every chunk with all the words is found. Also read a list
  -- that is so short that searching it for every chunk found so far would take longer.
  while v_read < cardinality(v_used) and (
    v_entries < c_entries_a_chunk * p_count or (v_words[v_used[v_read]]).role = 'extra'
    or c_searches_a_read * (v_words[v_used[v_read + 1]]).chunks < v_entries)
  loop
    v_read := v_read + 1;
    v_entries := v_entries + (v_words[v_used[v_read]]).chunks;
  end loop;
  v_best := groundwell.score_postings(p_scope_ids, p_terms, v_used[:v_read],
    v_used[v_read + 1:] || v_stop_words, v_masks.all_words, v_masks.finished_words, p_count);

  -- A second pass reads more words' lists: enough that a chunk with only the remaining words is
  -- unlikely to score as high as the first pass's last chunk.
  while v_needed > v_read and v_best.scores[p_count] is not null loop
    v_reach := v_reach + c_high_weight * (v_words[v_used[v_needed]]).weight;
    v_unread_mask := v_unread_mask | (v_words[v_used[v_needed]]).mask;
    exit when v_best.scores[p_exact_count] <= v_reach + case
      when v_unread_mask & v_masks.finished_words = v_masks.finished_words
      then groundwell.all_words_bonus() / 2 else 0 end;
    v_needed := v_needed - 1;
  end loop;
  if v_needed > v_read then
    v_best := groundwell.score_postings(p_scope_ids, p_terms, v_used[:v_needed],
      v_used[v_needed + 1:] || v_stop_words, v_masks.all_words, v_masks.finished_words, p_count);
  end if;
  keys := v_best.keys;
  threshold := v_best.scores[p_count];
  is_complete := v_skipped = 0 and threshold is null;
end;
$$;
