-- Ranks the chunks, here called "windows", of documents, rows, transcripts and messages. Every
-- signal and its weight is in this file. To try one, add a column to `signals` below, to the sum
-- and to the JSON.
--
-- These make a window's relevance, for any query:
--   keyword   BM25 of the window's wide surroundings; 1 for the best
--   vector    closeness of the wide surroundings; 1 for the best
--   nearby    the same two, reaching only one window each way
--   fullness  for the few windows whose own BM25 or closeness is highest, which their
--             surroundings would dilute
-- These are for a few typed words. Each outweighs those below it, and they fade as a query grows:
--   words     it holds all the words or, while the last is being typed, all the finished ones
--   title     the share of the words that its title holds
--   exact     its title is the query, starts with it, or is few edits away
--   spelling  it holds the words themselves, and not completions or corrections
--   typed     it holds them in the form that was typed, and not only their stems
--   order     its text has them in order and close together
-- These come last:
--   thread    a share of the neighbouring messages' relevance
--   recency   with prefer_recent

-- Returns the matching chunks, and those of p_targets that lie near one, best first. p_depth is the
-- number of candidates from each retriever.
create or replace function groundwell.rank_knowledge(
  p_search groundwell.search, p_depth integer, p_explains boolean,
  p_targets groundwell.scored_chunk[]
)
returns groundwell.ranked_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_nearby_weight constant float8 := 1 / 3.0;
  c_fullness_weight constant float8 := 2;
  c_fullness_power constant float8 := 12;
  c_all_words_weight constant float8 := 64;
  c_finished_words_weight constant float8 := 16;
  c_title_weight constant float8 := 32;
  c_exact_weight constant float8 := 16;
  c_spelling_weight constant float8 := 16;
  c_typed_weight constant float8 := 12;
  c_order_weight constant float8 := 2;
  -- For a long query, compare this many of the best keyword matches' titles, since the query may be
  -- a whole title.
  c_titles_of_long_query constant integer := 10;
  v_query groundwell.query := p_search.query;
  v_matches groundwell.window_match[] := groundwell.window_matches(p_search, p_depth);
  -- Scales the signals `nearby` and `fullness`, so that they count most when one chunk holds the
  -- whole query.
  v_focus float8 := groundwell.best_coverage(p_search, v_matches) ^ 2;
  v_brevity float8 := v_query.brevity;
  v_typed text := case when length(v_query.typed) <= 300
    then groundwell.plain_words(v_query.typed) end;
  v_adjacent text := case when v_brevity > 0 then groundwell.in_order_pattern(v_query, 0) end;
  v_near text := case when v_brevity > 0 then groundwell.in_order_pattern(v_query, 2) end;
  v_windows groundwell.ranked_chunk[];
begin
  v_windows := array(
    with passages as (
      select document_id, ordinal, s.windows_before, s.windows_after, s.is_match, m.place,
        m.has_all_words, m.has_finished_words, m.spelling, m.as_typed, m.in_title,
        coalesce(wide_words / nullif(max(wide_words) over (), 0), 0) as keyword,
        coalesce(wide_closeness / nullif(max(wide_closeness) over (), 0), 0) as vector,
        c_nearby_weight * v_focus
          * (coalesce(narrow_words / nullif(max(narrow_words) over (), 0), 0)
            + coalesce(narrow_closeness / nullif(max(narrow_closeness) over (), 0), 0)) as nearby,
        c_fullness_weight * v_focus
          * (coalesce(own_words / nullif(max(own_words) over (), 0), 0) ^ c_fullness_power
            + coalesce(own_closeness / nullif(max(own_closeness) over (), 0), 0) ^ c_fullness_power
          ) as fullness
      from groundwell.surroundings(v_query, v_matches, p_targets) s
      full join unnest(v_matches) m using (document_id, ordinal)
      where s.is_match is not null
    ),
    titled as (
      select *, keyword + vector + nearby + fullness as relevance,
        -- Only a document's best chunk gets the title signals, or that document's chunks would fill
        -- the page.
        row_number() over (partition by document_id order by has_all_words desc nulls last,
          (keyword + vector + nearby + fullness)::real desc, ordinal) = 1 as has_title,
        -- Scale the short-query signals far down for a row that lacks some of the words.
        v_brevity * case when has_all_words then 1 else 1 / c_title_weight end as scale
      from passages
    ),
    signals as (
      select *,
        case when has_all_words then v_brevity * c_all_words_weight else 0 end
          + case when has_finished_words then c_finished_words_weight else 0 end as words,
        case when has_title then scale * c_title_weight * coalesce(in_title, 0) else 0 end as title,
        coalesce((
          select c_exact_weight * closeness * case
            when closeness >= 2 and (has_all_words or v_brevity = 0) or closeness = 4 then 1
            else scale end
          from groundwell.documents d, groundwell.title_closeness(
            v_typed, groundwell.plain_words(left(d.title, 300))) closeness
          where d.id = document_id and d.title <> d.source_key and has_title
            and (in_title > 0 or v_brevity = 0 and place <= c_titles_of_long_query)), 0) as exact,
        case when has_all_words then scale * c_spelling_weight * spelling else 0 end as spelled,
        case when has_all_words then scale * c_typed_weight * as_typed else 0 end as typed,
        coalesce((
          select scale * c_order_weight * ((t.content collate pg_c_utf8 ~* v_adjacent)::integer + 1)
          from groundwell.chunk_texts t
          where t.document_id = titled.document_id and t.ordinal = titled.ordinal
            and has_all_words and (in_title >= 0.5) is not true and v_near is not null
            and t.content collate pg_c_utf8 ~* v_near), 0) as in_order
      from titled offset 0
    )
    select (document_id, ordinal, windows_before, windows_after, is_match, relevance::real, score,
      case when p_explains then jsonb_build_object(
        'keyword', keyword, 'vector', vector, 'nearby', nearby, 'fullness', fullness,
        'words', words, 'title', title, 'exact', exact, 'spelling', spelled, 'typed', typed,
        'order', in_order)
      end)::groundwell.ranked_chunk
    from signals,
      cast(relevance + words + title + exact + spelled + typed + in_order as real) score
    order by score desc, place, ordinal);
  if (p_search.candidates).neighbours <> '{}' then
    v_windows := groundwell.add_thread_scores(p_search, v_windows);
  end if;
  if (p_search.question).filters -> 'prefer_recent' = 'true' then
    v_windows := groundwell.add_recency(v_windows);
  end if;
  return v_windows;
end;
$$;
