-- Marks the words of a text that match a query. It asks the tokeniser about each word, so a word is
-- marked exactly when it could have made the text a hit.

-- Each match of a regular expression in each of the texts. `start` counts code points from 0.
create or replace function groundwell.find_spans(p_texts text[], p_pattern text)
returns table (place bigint, start bigint, token text)
language plpgsql immutable rows 200
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
begin
  return query
  select t.place, s.start, s.token collate "default"
  from unnest(p_texts) with ordinality t (content, place), lateral (
    select sum(length(gap) + length(token)) over (order by number) - length(token) as start, token
    from rows from (
      regexp_split_to_table(content collate pg_c_utf8, p_pattern),
      regexp_matches(content collate pg_c_utf8, p_pattern, 'g')
    ) with ordinality m (gap, found, number), lateral (select found[1] as token) first
    where token is not null) s;
end;
$$;

-- For each text, a JSON array of [start, end] pairs in code points, in order and not touching.
-- Stop words are marked only in titles. With title_only, only titles are marked.
create or replace function groundwell.highlights(
  p_search groundwell.search, p_texts text[], p_are_titles boolean
)
returns jsonb[]
language plpgsql stable
set search_path = public, extensions, pg_temp
-- Forbid nested loops, because the planner cannot estimate how many words there are.
set enable_nestloop = off
as $$
#variable_conflict use_column
declare
  c_unspaced constant text := groundwell.unspaced_letters();
  -- A word includes its combining marks, which are not letters but are not punctuation either.
  c_run constant text := '[^[:space:][:punct:][:cntrl:]\u200b\ufe0f' || c_unspaced || ']+';
  c_word constant text := format('%s(?:_+%1$s)*', c_run);
  -- In a script without spaces, one letter with its marks.
  c_letter constant text := '[' || c_unspaced || '][\u0e31\u0e33-\u0e3a\u0e47-\u0e4e\u0eb1'
    '\u0eb3-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b4-\u17d3\u3099\u309a\uff9e\uff9f]*';
  c_emoji constant text := groundwell.emoji_pattern() || '[\ufe0f\U0001f3fb-\U0001f3ff]?';
  -- Words with symbols, such as Wi-Fi, KX-4410-B and C++, which also match as wholes.
  c_compound constant text :=
    '[[:alnum:]]+(?:(?:[-./:@+''’&,][[:alnum:]]+)+|\+\+|#)';
  v_query groundwell.query := p_search.query;
  v_words groundwell.query_word[] := v_query.words;
  v_languages text[] := groundwell.languages_of(p_search.caller);
begin
  if not p_are_titles and (p_search.question).filters @> '{"title_only": true}' then
    return array_fill('[]'::jsonb, array[cardinality(p_texts)]);
  end if;
  return array(
    with words as materialized (
      select *, token ~ ('^[' || c_unspaced || ']') as is_letter
      from groundwell.find_spans(p_texts, concat_ws('|', c_word, c_letter, c_emoji))
    ),
    units (place, start, token, kind) as materialized (
      select place, start, token, case when is_letter then 'letter' else 'word' end from words
      union all
      select place, start, token || following, 'pair' from (
        select *, lead(token) over run as following, lead(start) over run as following_start
        from words where is_letter window run as (partition by place order by start)) letters
      where following_start = start + length(token)
      union all
      select *, 'compound' from groundwell.find_spans(p_texts, c_compound)
    ),
    asked as (
      select ordinality as alternative, second_half is not null as is_split,
        unnest(title_terms) as term
      from unnest(v_query.alternatives) with ordinality
      where (v_words[word]).role <> 'excluded' and (p_are_titles or kind <> 'stop word')
    ),
    forms as materialized (
      select f.token, f.form, f.role, a.*,
        -- Whether the query has every word that the tokeniser makes of this token. A lone Korean
        -- syllable is not required, because a query gives one only at the start of a word.
        bool_and(a.term is not null or f.form ~ '^[\uac00-\ud7af]$') over (partition by f.token)
          as is_all_asked
      from unnest(v_languages) language
      cross join groundwell.token_forms(array(select distinct token from units), language) f
      left join asked a on a.term = groundwell.term_of(f.form, true)
      union all
      select token, start, 'start', a.*, false
      from (select distinct token from units where p_are_titles and kind = 'word') t,
        unnest(groundwell.word_starts(groundwell.plain_words(token))) start
      join asked a on a.term = groundwell.term_of(start)
    ),
    marked as (
      select place, int8range(start, start + length(token)) as span,
        -- If a query word was split in two, as "toothbrush" into "tooth brush", mark the halves
        -- only in a text that has both.
        not is_split or min(term) over halves <> max(term) over halves as counts
      from units join forms using (token)
      where term is not null and case kind when 'word' then true
        when 'compound' then role in ('exact', 'whole')
        -- Do not mark a single letter of Thai, Lao, Myanmar or Khmer, since it is not a word.
        else is_all_asked and (kind = 'pair' or token !~ '^[\u0e00-\u17ff]') end
      window halves as (partition by place, alternative)
    )
    select (
      select coalesce(jsonb_agg(jsonb_build_array(lower(span), upper(span))), '[]')
      from unnest(spans) span)
    from generate_series(1, cardinality(p_texts)) place
    left join (select place, range_agg(span) as spans from marked where counts group by 1) merged
      using (place)
    order by place);
end;
$$;
