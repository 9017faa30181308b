-- Finds the spellings ("forms") that match a query word: its stem, completions, corrections and so
-- on. A word's forms of one kind make an "alternative". Each word counts once, by the best
-- alternative that a chunk holds.
--
-- The dictionary has the words of every row in a scope, hidden ones too. It only proposes forms,
-- and a form counts only in the chunks that hold it. So a form that none of the caller's rows holds
-- changes nothing.

-- Groups the forms by word and kind. With p_title_only they match in titles alone.
create or replace function groundwell.alternatives_of(
  p_forms groundwell.word_form[], p_title_only boolean
)
returns groundwell.alternative[]
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  -- Each kind of form, with the factor for a match's score. `typed` is the word as it is written.
  -- Every chunk that holds it also holds the stem, so it is not counted. A `stop word` counts only
  -- in titles. `title` is the whole query as a whole title, which does not show that any row holds
  -- the word.
  c_factors constant jsonb := '{"typed": 1, "stem": 1, "stop word": 1, "irregular": 0.9,
    "title": 0.9, "joined": 0.7, "completion": 0.8, "split": 0.8, "one typo": 0.7, "two typos": 0.5,
    "inside": 0.4}';
begin
  return array(
    select (word, kind, c_factors -> kind,
      case when second_term is null then array_agg(term) else array[min(term), second_term] end,
      array_remove(array_agg(title_term) || min(second_title_term), null),
      concat('{', string_agg(term || ':1', ','), '}/1000000000'),
      '{' || second_term || ':1}/1000000000',
      concat('{', string_agg(title_term || ':1', ','), '}/1000000000'))::groundwell.alternative
    from (
      -- Remove repeated terms (hashes of words), and split the rest into batches. Two spellings can
      -- have one hash, and a sparsevec holds each index once and 16,000 at most.
      select distinct on (word, kind, second_form, term) word, kind,
        groundwell.term_of(form, p_title_only or kind = 'stop word') as term,
        groundwell.term_of(form, true) as title_term,
        groundwell.term_of(second_form, p_title_only) as second_term,
        groundwell.term_of(second_form, true) as second_title_term, ordinality / 4000 as batch
      from unnest(p_forms) with ordinality) forms
    group by word, kind, second_term, batch order by word, kind, second_term, batch);
end;
$$;

-- English plurals that no stemmer finds, in both directions.
create or replace function groundwell.irregular_form(p_word text)
returns text
language plpgsql immutable strict
set search_path = public, extensions, pg_temp
as $$
begin
  if p_word !~ '(fe?|ves|m[ae]n|child(ren)?|(oo|ee)(t|th|se)|[ml](ous|ic)e|person|people)$' then
    return null;
  end if;
  return (
    select regexp_replace(p_word, '(?<=' || before || ')' || one || '$', other)
    from (values
      ('kni|wi|li', 'fe', 'ves'), ('l|ea|oa|thie|ar|hoo', 'f', 'ves'), ('^|\w\w', 'man', 'men'),
      ('child', '', 'ren'), ('f', 'oot', 'eet'), ('t', 'ooth', 'eeth'), ('g', 'oose', 'eese'),
      ('^[ml]', 'ouse', 'ice'), ('pe', 'rson', 'ople')) rules (before, singular, plural),
      lateral (values (singular, plural), (plural, singular)) directions (one, other)
    where p_word ~ ('(' || before || ')' || one || '$') limit 1);
end;
$$;

-- Chooses which of the dictionary words in p_forms to search for. For a caller with many rows it
-- takes the shortest few, unless every match is wanted. For one with few rows (a small view) it
-- takes all that those rows hold.
create or replace function groundwell.usable_forms(
  p_view groundwell.caller_view, p_forms text[], p_wants_all boolean
)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_few constant integer := 100;
  -- For a caller with few rows, keep up to this many words unchecked, since that is quicker than
  -- finding which of them those rows hold.
  c_harmless constant integer := 1000;
begin
  if cardinality(p_forms) <= (case when p_view.is_small then c_harmless else c_few end) then
    return p_forms;
  elsif p_view.is_small then
    return array(
      select form from unnest(p_forms) form
      where (groundwell.term_of(form) in (
        select t.term from groundwell.chunks c, groundwell.unpack(c.terms) t
        where c.document_id = any((p_view.access).document_ids))) is true);
  end if;
  return array(
    select form from unnest(p_forms) form order by length(form), form
    limit case when not p_wants_all then c_few end);
end;
$$;

-- The dictionary's longer words that start with p_start.
create or replace function groundwell.completions(p_scope_ids integer[], p_start text)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select w.word from unnest(p_scope_ids) scope, lateral (
      select word from groundwell.words
      where scope_id = scope and word > p_start and word < p_start || U&'\+10FFFF' offset 0) w);
end;
$$;

-- The dictionary's words that have p_part after their first letter. This reads all of its words
-- but the numbers and codes that start with a digit, which can be most of them.
create or replace function groundwell.containing_words(p_scope_ids integer[], p_part text)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select w.word from unnest(p_scope_ids) scope, lateral (
      select word from groundwell.words
      where scope_id = scope and word >= 'a' and strpos(word, p_part) > 1 offset 0) w);
end;
$$;

-- The Damerau-Levenshtein distance, in which a swap of neighbouring letters is one typo. It is
-- exact up to two. If p_is_unfinished, it is the distance to the nearest start of p_word.
create or replace function groundwell.typo_count(
  p_typed text, p_word text, p_is_unfinished boolean
)
returns integer
language plpgsql immutable strict
set search_path = public, extensions, pg_temp
as $$
declare
  v_length integer := length(p_typed);
  v_edits integer := levenshtein(p_typed, p_word);
  v_count integer := v_edits;
  v_swapped text;
begin
  if p_is_unfinished then
    v_count := least(v_count, levenshtein(p_typed, left(p_word, v_length + 1)),
      levenshtein(p_typed, left(p_word, v_length - 1)),
      groundwell.typo_count(p_typed, left(p_word, v_length), false));
  end if;
  if v_count > 1 and v_edits <= 4 then
    for place in 1..v_length - 1 loop
      continue when strpos(p_word, reverse(substr(p_typed, place, 2))) = 0;
      v_swapped := overlay(p_typed placing reverse(substr(p_typed, place, 2)) from place);
      continue when levenshtein(v_swapped, p_word) >= v_edits;
      v_count := least(v_count, 1 + groundwell.typo_count(v_swapped, p_word, false));
    end loop;
  end if;
  return v_count;
end;
$$;

-- The dictionary's words that are one typo from p_typed or, from eight letters on, two. A typo in
-- the first letter must be the only one.
create or replace function groundwell.near_spellings(
  p_scope_ids integer[], p_typed text, p_is_unfinished boolean
)
returns table (form text, typos integer)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_length integer := length(p_typed);
  v_most integer := case when v_length >= 8 then 2 else 1 end;
  v_first text := left(p_typed, 1);
  v_rest text := substr(p_typed, 2);
  v_end text := case when p_is_unfinished then U&'\+10FFFF' else '' end;
  -- Cut the word into one more piece than the typos allowed, with a letter between pieces. A near
  -- spelling must contain one piece unchanged, and LIKE finds those much faster than counting
  -- edits.
  v_step integer := v_length / (v_most + 1);
  v_pieces text[] := array[
    '%' || substr(v_rest, 1, v_step - 1) || '%',
    '%' || substr(v_rest, v_step + 1, v_step - 1) || '%',
    '%' || substr(v_rest, v_most * v_step + 1) || '%'];
  v_compared integer := case when p_is_unfinished then v_length else 100 end;
begin
  return query
  select word::text collate "default",
    -- A wrong first letter counts as two typos, because people seldom get it wrong.
    case when starts_with(word, v_first) then counted else 2 end
  from (
    select w.word from unnest(p_scope_ids) scope, lateral (
      select word from groundwell.words
      where scope_id = scope and word > v_first and word < v_first || U&'\+10FFFF'
        and word like any(v_pieces) offset 0) w
    union all
    select w.word
    from (
      -- Try each other first letter. Letters of the same alphabet have nearby code points.
      select chr(code) || ending
      from generate_series(greatest(ascii(v_first) - 32, 97), ascii(v_first) + 32) code,
        (values (v_rest), (p_typed)) endings (ending)
      where code <= 122 or ascii(v_first) > 122
      union all
      values (v_rest), (left(v_rest, 1) || v_first || substr(v_rest, 2))
    ) guesses (guess), unnest(p_scope_ids) scope, lateral (
      select word from groundwell.words
      where scope_id = scope and word between guess and guess || v_end offset 0) w
    offset 0) near, lateral (
      -- Filter first with plain Levenshtein, at twice the limit, since it counts a swap as two
      -- edits.
      select groundwell.typo_count(p_typed, word, p_is_unfinished) as counted
      where levenshtein_less_equal(p_typed, left(word, v_compared), 2 * v_most) <= 2 * v_most
      offset 0) measured
  where counted between 1 and case when starts_with(word, v_first) then v_most else 1 end;
end;
$$;

-- Further spellings to try for the query's word number p_place, when none of the caller's rows
-- holds it: near spellings, and the word split in two. Numbers and codes get no typos.
create or replace function groundwell.corrections(
  p_view groundwell.caller_view, p_place integer, p_word groundwell.query_word,
  p_may_split boolean, p_wants_all boolean
)
returns groundwell.word_form[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_word text collate pg_c_utf8 := p_word.word;
  v_forms groundwell.word_form[] := '{}';
  v_near record;
begin
  if length(v_word) not between 4 and 30 then
    return v_forms;
  elsif v_word ~ '^[[:alpha:]]+$' then
    for v_near in
      select case typos when 1 then 'one typo' else 'two typos' end as kind,
        array_agg(form) as forms
      from groundwell.near_spellings((p_view.access).scope_ids, p_word.word,
        -- Correct a prefix only from five letters on. A shorter one is one typo from too many
        -- words.
        p_is_unfinished => p_word.typing is not distinct from 'unfinished' and length(v_word) >= 5)
      group by typos
    loop
      v_forms := v_forms || array(
        select (p_place, v_near.kind, form, null)::groundwell.word_form
        from unnest(groundwell.usable_forms(p_view, v_near.forms, p_wants_all)) form);
    end loop;
  end if;
  return v_forms || array(
    select (p_place, 'split', head, tail)::groundwell.word_form
    from generate_series(1, length(v_word) - 1) cut,
      left(v_word, cut) head, substr(v_word, cut + 1) tail
    -- Split between a digit and a letter, or into halves of two letters or more. A half of one
    -- letter, or a cut inside a number, would match by chance.
    where p_may_split and case when overlay(v_word placing ' ' from cut + 1 for 0) ~ '\d \D|\D \d'
      then true else cut between 2 and length(v_word) - 2 and right(head, 1) !~ '\d' end);
end;
$$;
