-- Compares a few typed words with a row's title and text as wholes, for rank_knowledge.

-- How close a title is to the typed words, both in the form of groundwell.plain_words:
--   4        they are equal, apart from spaces
--   2 to 3   the title starts with the words
--   0 to 2   otherwise
-- Within a range, the fewer edits apart they are the higher, as a whole or at the title's start.
create or replace function groundwell.title_closeness(p_typed text, p_title text)
returns float8
language plpgsql immutable strict
set search_path = public, extensions, pg_temp
as $$
declare
  -- Compare only the starts, because levenshtein takes 255 characters at most.
  v_typed text := left(replace(p_typed, ' ', ''), 120);
  v_title text := left(replace(p_title, ' ', ''), 120);
  v_length float8 := length(v_typed);
begin
  if v_typed = '' or v_title = '' then
    return 0;
  elsif v_typed = v_title then
    return 4;
  elsif starts_with(v_title, v_typed) then
    return 2 + v_length / length(v_title);
  end if;
  -- Square the result, so that a near miss scores well above titles that are alike by chance.
  return (2 - levenshtein(v_typed, v_title) / greatest(v_length, length(v_title))
    - levenshtein(v_typed, left(v_title, length(v_typed))) / v_length) ^ 2 / 2;
end;
$$;

-- A regular expression for the query's words in their order, with up to p_gap other words between
-- any two. Null if there are not two words.
create or replace function groundwell.in_order_pattern(p_query groundwell.query, p_gap integer)
returns text
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  v_word groundwell.query_word;
  v_words text[] := '{}';
begin
  foreach v_word in array p_query.words loop
    if v_word.role in ('counted', 'required', 'stop word') and v_word.word ~ '^\w+$' then
      v_words := v_words || v_word.word;
    end if;
  end loop;
  return case when cardinality(v_words) > 1
    then '\m' || array_to_string(v_words, '\w*\W+' || repeat('(?:\w+\W+)?', p_gap)) end;
end;
$$;
