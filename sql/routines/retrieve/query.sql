-- Parses a query: its words in order, its quoted phrases and excluded words, and the spellings
-- ("forms") that match each word, as far as they do not depend on the caller's rows.

-- The phrases of a query that is mostly in quotes. In a longer question, quotes are more likely to
-- be part of the prose.
create or replace function groundwell.quoted_phrases(p_text text)
returns text[]
language plpgsql immutable strict
set search_path = public, extensions, pg_temp
as $$
declare
  c_quoted constant text := '["“„«]([^"“”„«»]{1,200})["”“»]';
  v_text text collate pg_c_utf8 := p_text;
begin
  if v_text !~ c_quoted or regexp_count(regexp_replace(v_text, c_quoted, ' ', 'g'), '\w+') > 3 then
    return '{}';
  end if;
  return array(select m[1] from regexp_matches(v_text, c_quoted, 'g') m where m[1] ~ '\w' limit 4);
end;
$$;

-- A regular expression for the phrase's whole words, whatever stands between them. A script without
-- spaces has no word boundaries to ask for.
create or replace function groundwell.phrase_pattern(p_phrase text)
returns text
language plpgsql immutable strict
set search_path = public, extensions, pg_temp
as $$
declare
  v_words text collate pg_c_utf8 :=
    btrim(regexp_replace(p_phrase collate pg_c_utf8, '\W+', ' ', 'g'));
  v_unspaced text := '[' || groundwell.unspaced_letters() || ']';
begin
  return concat(
    case when left(v_words, 1) !~ v_unspaced then '(?<![[:alnum:]])' end,
    replace(v_words, ' ', '\W+'),
    case when right(v_words, 1) !~ v_unspaced then '(?![[:alnum:]])' end);
end;
$$;

-- The words of some tokens, in the order in which they were typed, with the stems of each in all
-- the languages. A word that only spells several of the others as one has the role 'extra'.
create or replace function groundwell.typed_words(p_tokens text[], p_languages text[])
returns table (
  place integer, word text, role text, token_place integer, is_in_last_token boolean, stems text[]
)
language plpgsql immutable rows 5
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
begin
  return query
  select row_number() over (order by token_place, role = 'extra', start, word)::integer,
    word, role, token_place, is_in_last_token, stems
  from (
    select word, array_agg(distinct form) as stems,
      case when bool_or(role = 'word') then 'counted'
        when bool_or(role = 'stop word') then 'stop word' else 'extra' end as role,
      min(array_position(p_tokens, token)) as token_place,
      bool_or(token = p_tokens[cardinality(p_tokens)]) as is_in_last_token,
      min(case when lower(token) = word then 0
        else strpos(groundwell.plain_words(left(token, 200)), word) end) as start
    from unnest(p_languages) language,
      lateral (select distinct * from groundwell.token_forms(p_tokens, language)) forms
    where role <> 'variant' group by word) words
  order by 1 limit 4000;
end;
$$;

-- Each run of two to four neighbouring words as one word, for each word in the run: "tooth brush"
-- may be "toothbrush". Longer runs are joined only for initials and for the groups of a number.
create or replace function groundwell.joined_forms(p_words groundwell.query_word[], p_language text)
returns groundwell.word_form[]
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  v_stemmer regdictionary := groundwell.stemmer_for('a', p_language);
  v_forms groundwell.word_form[] := '{}';
  v_places integer[];
  v_joined text;
  v_place integer;
begin
  for head in 1..cardinality(p_words) - 1 loop
    continue when (p_words[head]).role = 'extra' or (p_words[head]).typing = 'quoted';
    v_places := array[head];
    v_joined := (p_words[head]).word;
    for tail in head + 1..cardinality(p_words) loop
      continue when (p_words[tail]).role = 'extra';
      v_places := v_places || tail;
      v_joined := v_joined || (p_words[tail]).word;
      exit when cardinality(v_places) > 4 or (p_words[tail]).typing = 'quoted';
      -- Two short numbers, as in 3.10, are not one number.
      continue when case when v_joined ~ '^[0-9]+$' then length(v_joined) < 7
        else cardinality(v_places) > 2 and length(v_joined) > cardinality(v_places) end;
      foreach v_place in array v_places loop
        continue when (p_words[v_place]).role = 'stop word';
        v_forms := v_forms || array[(v_place, 'joined', v_joined, null),
          (v_place, 'joined', coalesce((ts_lexize(v_stemmer, v_joined))[1], v_joined), null)
        ]::groundwell.word_form[];
      end loop;
    end loop;
  end loop;
  return v_forms;
end;
$$;

-- The longer words that start with p_start, as further spellings of the query's word number
-- p_place. p_start is that word, or the whole code that it ends, such as kx4410.
create or replace function groundwell.completed_forms(
  p_view groundwell.caller_view, p_place integer, p_start text, p_wants_all boolean
)
returns groundwell.word_form[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select (p_place, 'completion', form, null)::groundwell.word_form
    from unnest(groundwell.usable_forms(
      p_view, groundwell.completions((p_view.access).scope_ids, p_start), p_wants_all)
      -- Titles are indexed under prefixes of one or two letters; see groundwell.word_starts.
      || case when length(p_start) <= 2 then array[p_start || '*'] end) form);
end;
$$;

-- The languages of the searched tables. A query is stemmed in each of them.
create or replace function groundwell.languages_of(p_view groundwell.caller_view)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_table groundwell.searched_table;
  v_languages text[] := '{}';
begin
  foreach v_table in array p_view.tables loop
    if (v_table.watch).language <> all(v_languages) then
      v_languages := v_languages || (v_table.watch).language;
    end if;
  end loop;
  return coalesce(nullif(v_languages, '{}'), '{english}');
end;
$$;

create or replace function groundwell.parse_query(
  p_question groundwell.question, p_view groundwell.caller_view
)
returns groundwell.query
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  -- The short-query signals count in full up to this many words, and halve with each further word.
  c_few_words constant integer := 4;
  c_most_words constant integer := 8;
  -- Matches an excluded word, such as -red, outside quotes. It needs a letter, so -5 stays a
  -- number.
  c_minus_word constant text := '(?<=^|\s)-[0-9]*[[:alpha:]][^\s"“”]*(?=$|\s)'
    '(?=[^"“”]*(?:["“”][^"“”]*["“”][^"“”]*)*$)';
  v_text text collate pg_c_utf8 := coalesce(p_question.words, '');
  v_languages text[] := groundwell.languages_of(p_view);
  v_query groundwell.query := row('{}', '{}', '{}', v_text, 0, false, false);
  v_is_knowledge boolean := p_question.collection = 'knowledge';
  v_phrases text[];
  v_quoted text[] := '{}';
  v_excluded text[] := '{}';
  v_tokens text[];
  v_words groundwell.query_word[] := '{}';
  v_typed record;
  v_word groundwell.query_word;
  v_forms groundwell.word_form[] := '{}';
  v_form text;
  v_count integer := 0;
  v_masked integer := 0;
  v_has_content boolean := false;
  v_last integer;
  v_start text;
  v_title text;
begin
  if v_is_knowledge and strpos(v_text, '-') > 0 and regexp_count(v_text, '\S+') <= c_most_words
    and length(v_text) <= 400 and regexp_replace(v_text, c_minus_word, '', 'g') ~ '\w'
  then
    v_excluded := array(select m[1] from regexp_matches(v_text, c_minus_word, 'g') m);
    v_query.typed := regexp_replace(v_text, c_minus_word, '', 'g');
  end if;
  v_phrases := groundwell.quoted_phrases(v_query.typed);
  if v_phrases <> '{}' then
    v_query.phrases := array(select groundwell.phrase_pattern(unnest(v_phrases)));
    v_quoted := array(select word from groundwell.typed_words(
      string_to_array(array_to_string(v_phrases, ' '), ' '), v_languages));
  end if;

  -- A token is read once for each of its words, so a long run without spaces is cut into pieces.
  v_tokens := string_to_array(btrim(regexp_replace(
    translate(v_query.typed, E'\t\r\n', '   '), '([^ ]{130})', '\1 ', 'g')), ' ');
  for v_typed in select * from groundwell.typed_words(v_tokens, v_languages) loop
    v_word := row(v_typed.word, v_typed.role,
      case when v_typed.word = any(v_quoted) then 'quoted' end, 0, false, null, null, null, null);
    v_words := v_words || v_word;
    v_has_content := v_has_content or v_typed.role = 'counted';
    foreach v_form in array v_typed.stems loop
      v_forms := v_forms || (v_typed.place, 'stem', v_form, null)::groundwell.word_form;
    end loop;
    if v_typed.role <> 'extra' then
      v_count := v_count + 1;
    end if;
    if v_typed.is_in_last_token and v_word.typing is null then
      -- A code such as KX-4410-B is completed as a whole, and any other token by its last word.
      if v_typed.role <> 'extra'
        and right(v_typed.word, 1) = right(groundwell.plain_words(right(v_query.typed, 4)), 1)
      then
        v_last := v_typed.place;
        v_start := v_typed.word;
      elsif v_typed.word ~ '[0-9]' and length(v_typed.word) > length(v_start)
        and right(v_typed.word, 1) = right(v_start, 1)
      then
        v_start := v_typed.word;
      end if;
    end if;
  end loop;
  if v_is_knowledge and v_count between 1 and c_most_words then
    v_query.brevity := 0.5 ^ greatest(
      case when v_text ~ '[?？؟]\s*$' then c_most_words else v_count end - c_few_words, 0);
  end if;
  if (p_question.filters -> 'prefix' = 'true' and v_query.typed collate pg_c_utf8 ~ '[[:alnum:]]$')
    is not true
  then
    v_last := null;
  end if;

  for place in 1..cardinality(v_words) loop
    v_word := v_words[place];
    if place = v_last then
      v_word.typing := 'unfinished';
      v_forms := v_forms || groundwell.completed_forms(
        p_view, place, v_start, p_question.purpose = 'every match');
    end if;
    -- A stop word counts as an ordinary word if it is still being typed, or if the query has only
    -- stop words.
    if v_word.role = 'stop word' and (place = v_last or not v_has_content) then
      v_word.role := 'counted';
    end if;
    if v_word.role = 'counted' and (v_word.typing = 'quoted'
      or p_question.filters ->> 'match' = 'all')
    then
      v_word.role := 'required';
    end if;
    if v_query.brevity > 0 and v_word.role in ('counted', 'required') then
      v_word.mask := 3 << 2 * v_masked;
      v_masked := v_masked + 1;
      v_forms := v_forms || (place, 'typed', v_word.word, null)::groundwell.word_form;
      v_title := coalesce(v_title, groundwell.whole_title(v_query.typed), '=');
      v_forms := v_forms || (place, 'title', v_title, null)::groundwell.word_form;
      v_form := groundwell.irregular_form(v_word.word);
      if v_form is not null then
        v_forms := v_forms || (place, 'irregular', v_form, null)::groundwell.word_form;
      end if;
    end if;
    v_words[place] := v_word;
  end loop;
  if v_query.brevity > 0 then
    v_forms := v_forms || groundwell.joined_forms(v_words, v_languages[1]);
  end if;

  if v_excluded <> '{}' then
    for v_typed in
      -- A token such as t-shirt is excluded as a whole, by its longest word, and not by its parts.
      select distinct on (token_place) * from groundwell.typed_words(v_excluded, v_languages)
      order by token_place, length(word) desc, place
    loop
      v_words := v_words || (
        v_typed.word, 'excluded', null, 0, false, null, null, null, null)::groundwell.query_word;
      v_forms := v_forms || array(
        select (cardinality(v_words), 'stem', unnest(v_typed.stems), null)::groundwell.word_form);
    end loop;
  end if;

  v_query.words := v_words;
  v_query.alternatives := groundwell.alternatives_of(
    array(
      select (f.word, case when (v_words[f.word]).role = 'stop word' then 'stop word'
        else f.kind end, f.form, null)::groundwell.word_form
      from unnest(v_forms) f
      where v_query.brevity > 0 or (v_words[f.word]).role <> 'stop word'),
    p_question.filters @> '{"title_only": true}');
  return v_query;
end;
$$;
