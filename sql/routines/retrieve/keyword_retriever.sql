-- The keyword retriever: BM25, with the chunks that hold all the words of a short query first. It
-- reads the posting lists or scans given documents, and scores a chunk in the same way for both.
-- It knows nothing of the caller: retrieve/loop.sql checks what it finds.

-- The chunks that are in no posting list yet, oldest first.
create or replace function groundwell.unposted_chunks(p_scope_ids integer[])
returns table (
  document_id bigint, ordinal integer, terms sparsevec, scope_id integer, number bigint
)
language plpgsql stable rows 50
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
begin
  return query
  select c.* from groundwell.scopes s, lateral (
    select document_id, ordinal, terms, scope_id, number from groundwell.chunks
    where scope_id = s.id and number > s.posted_through order by number offset 0) c
  where s.id = any(p_scope_ids) and s.last_number > s.posted_through;
end;
$$;

-- The kinds of match that guess at what was meant. One query word can have many such spellings, and
-- a chunk may hold several of them by chance.
create or replace function groundwell.guessed_kinds()
returns text[]
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select '{completion,one typo,two typos,inside}'::text[] $$;

-- Every term (a word's integer hash) that the query searches for, with its weight. A short query
-- also weighs the words in a chunk's title, and more if they are there as typed. The halves of a
-- split word have weight 0, since neither counts alone.
create or replace function groundwell.weighted_terms(p_query groundwell.query)
returns groundwell.weighted_term[]
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  -- Each query word has two bits in a mask, one for each half if the word is split in two. This
  -- selects the first half's bit of every word.
  c_first_halves constant integer := 0x15555555;
  v_words groundwell.query_word[] := p_query.words;
begin
  return array(
    select (a.word, t.term, t.weight, t.mask, is_guess)::groundwell.weighted_term
    from unnest(p_query.alternatives) a,
      lateral (
        select (v_words[a.word]).weight * case a.kind when 'typed' then 0.5 else a.factor end,
          (v_words[a.word]).mask,
          p_query.brevity > 0 and a.kind = any(groundwell.guessed_kinds())
        offset 0) w (weight, mask, is_guess),
      lateral (
        select unnest(a.terms), w.weight, w.mask where a.second_half is null
          and a.kind not in ('stop word', 'typed')
        union all
        select unnest(a.terms), 0, unnest(array[w.mask & c_first_halves, w.mask & ~c_first_halves])
        where a.second_half is not null
        union all
        -- Double the weight of a completion or correction that is in a title. Only a word's best
        -- such match counts, so the title's weight must include that of the same match in the text.
        select unnest(a.title_terms), w.weight * (1 + is_guess::integer), 0
        where a.second_half is null and p_query.brevity > 0
      ) t (term, weight, mask)
    where w.weight > 0);
end;
$$;

create or replace function groundwell.as_vector(p_terms groundwell.weighted_term[])
returns sparsevec
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select concat('{', string_agg(term || ':' || weight::real, ','), '}/1000000000') from (
      select term, sum(weight) as weight from unnest(p_terms) where weight > 0 and not is_guess
      group by term order by 2 desc, 1 limit 16000) summed);
end;
$$;

-- Scores chunks exactly, and returns the p_limit best with their ties. It reads the chunks with
-- p_keys from the posting lists, the chunks of p_scope_ids that are in no list yet ("unposted"),
-- and the chunks of p_document_ids. In a tie, the one indexed last comes first, as it does in the
-- posting lists.
--
-- If p_lists_have_more, an unposted chunk that scores less than all of p_keys is left out, since
-- the lists may hold better ones. That happens when removed chunks have used up the keys.
create or replace function groundwell.score_chunks(
  p_query groundwell.query, p_terms groundwell.weighted_term[], p_scope_ids integer[],
  p_keys bigint[], p_lists_have_more boolean, p_document_ids bigint[], p_limit integer
)
returns groundwell.scored_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  -- These cap the score of a word's completions and corrections, so that several count as one word.
  -- They are BM25's weights for a word in a text of typical length, and in a one-word title.
  c_most_in_text constant float8 := 1;
  c_most_in_title constant float8 := 1.45;
  c_bonus constant float8 := groundwell.all_words_bonus();
  v_weights sparsevec := groundwell.as_vector(p_terms);
  v_is_short boolean := p_query.brevity > 0;
  v_alternatives groundwell.alternative[] := groundwell.text_alternatives(p_query);
  v_masks record := groundwell.word_masks(p_query);
begin
  return array(
    with alternatives as materialized (
      select in_text, second_half, (p_query.words[word]).mask,
        case when kind = any(groundwell.guessed_kinds()) then in_title end as in_title,
        -- Weigh only split words, completions and corrections here. v_weights scores all other
        -- matches.
        case when kind = 'split' or kind = any(groundwell.guessed_kinds())
          then (p_query.words[word]).weight * factor else 0 end as weight
      from unnest(v_alternatives) where v_is_short
    ),
    chunks as (
      select c.*, false as is_unposted from unnest(p_keys) key, lateral (
        select document_id, ordinal, terms, scope_id, number from groundwell.chunks
        where scope_id = p_scope_ids[key >> 40] and number = key & (1::bigint << 40) - 1 offset 0) c
      union all
      select *, true from groundwell.unposted_chunks(p_scope_ids) where p_scope_ids <> '{}'
      union all
      select document_id, ordinal, terms, scope_id, number, false from groundwell.chunks
      where document_id = any(p_document_ids)
    ),
    scored as materialized (
      select * from (
        select document_id, ordinal, scope_id, number, is_unposted,
          inner_product(terms, v_weights) + case when v_is_short then (
            -- This is null for a chunk that has no word but a stop word in its title.
            select sum(weight * (least(strength, c_most_in_text)
                + least(coalesce(inner_product(terms, in_title), 0), c_most_in_title)))
              + case when bit_or(mask) = v_masks.all_words then c_bonus
                when bit_or(mask) & v_masks.finished_words = v_masks.finished_words then c_bonus / 2
                else 0 end
            from (
              select *, least(inner_product(terms, in_text), inner_product(terms, second_half))
              from alternatives offset 0) a (in_text, second_half, mask, in_title, weight, strength)
            where strength > 0
          ) else 0 end as score
        from chunks offset 0) c
      where score > 0
    )
    select (document_id, ordinal, score)::groundwell.scored_chunk from (
      select * from scored
      where not (is_unposted and p_lists_have_more)
        or score >= (select min(score) from scored where not is_unposted)
      order by score desc fetch first (coalesce(p_limit, 1e9)) rows with ties) best
    order by score desc, scope_id desc, number desc, document_id desc, ordinal);
end;
$$;

-- The best chunks of the scopes by BM25. The posting lists choose them, and each is then scored
-- exactly from its own stored words. p_exact_count is as in groundwell.top_postings.
create or replace function groundwell.keyword_candidates(
  p_scope_ids integer[], p_query groundwell.query, p_limit integer, p_exact_count integer
)
returns groundwell.retrieved
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_terms groundwell.weighted_term[] := groundwell.weighted_terms(p_query);
  -- Fetch a few extra, to allow for removed chunks and for the rounding of the entries' weights.
  v_count integer := 1.1 * p_limit + 6;
  v_posted record;
  v_chunks groundwell.scored_chunk[];
begin
  if v_terms = '{}' then
    return ('{}'::groundwell.scored_chunk[], true);
  end if;
  v_posted := groundwell.top_postings(p_scope_ids, p_query, v_terms, v_count,
    case when p_exact_count < p_limit then p_exact_count else v_count end);
  v_chunks := groundwell.score_chunks(
    p_query, v_terms, p_scope_ids, v_posted.keys, v_posted.threshold is not null, '{}', p_limit);
  return (v_chunks[:p_limit], v_posted.is_complete and cardinality(v_chunks) < p_limit);
end;
$$;

create or replace function groundwell.keyword_scan(
  p_document_ids bigint[], p_query groundwell.query, p_limit integer
)
returns groundwell.retrieved
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    case when p_query.alternatives = '{}' then '{}' else groundwell.score_chunks(
      p_query, groundwell.weighted_terms(p_query), '{}', '{}', false, p_document_ids, p_limit) end,
    true);
end;
$$;
