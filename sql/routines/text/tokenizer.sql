-- The one tokeniser, for texts and queries alike. A text is cut at spaces into tokens, a token into
-- words, and a word into forms: its stem, and the word as it is written. A form's hash is a term.
-- For speed, groundwell.weigh_texts cuts smaller tokens, which give the same terms.
-- pg_c_utf8 makes this the same in every database.

-- Raise this when the same text would give other terms. Stored chunks are then tokenised again in
-- the background, and no file is read or embedded again.
create or replace function groundwell.tokenizer_version()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 2 $$;

-- The decimal digits of other scripts, from 0 to 9 for one script after another.
create or replace function groundwell.other_digits()
returns text
language sql immutable parallel safe
set search_path = public, extensions, pg_temp
as $$
  select string_agg(chr(zero + digit), '' order by zero, digit)
  from unnest(array[
    0x660, 0x6f0, 0x7c0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xde6,
    0xe50, 0xed0, 0xf20, 0x1040, 0x1090, 0x17e0, 0x1810]) zero, generate_series(0, 9) digit
$$;

-- The hiragana and the Persian letters that have another common spelling or, with p_replacements,
-- those spellings in the same order.
create or replace function groundwell.variant_letters(p_replacements boolean)
returns text
language sql immutable parallel safe
set search_path = public, extensions, pg_temp
as $$
  select string_agg(chr(case when p_replacements then usual else variant end), '' order by variant)
  from (
    select kana, kana + 0x60 from generate_series(0x3041, 0x3096) kana
    union all
    values (0x6a9, 0x643), (0x6cc, 0x64a)) letters (variant, usual)
$$;

-- A regular expression for one emoji, which is a word of its own.
create or replace function groundwell.emoji_pattern()
returns text
language sql immutable parallel safe
set search_path = public, extensions, pg_temp
as $$ select '[\u2600-\u27bf\u2b50\U0001f300-\U0001f3fa\U0001f400-\U0001faff]' $$;

-- The inside of a character class for the scripts without spaces between words: Thai and Lao,
-- Myanmar, Khmer, kana, Hangul and Han.
create or replace function groundwell.unspaced_letters()
returns text
language sql immutable parallel safe
set search_path = public, extensions, pg_temp
as $$
  select '\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\uff66-\uff9f\uac00-\ud7af'
    '\u3400-\u9fff\U00020000-\U0003134f'
$$;

-- Normalises text. It removes compatibility forms, soft hyphens and Arabic and Hebrew vowel marks,
-- makes digits ASCII, gives each variant letter one spelling, and cuts scripts without spaces into
-- character pairs.
create or replace function groundwell.fold_text(p_text text)
returns text
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
declare
  c_han constant text := '\u3400-\u9fff\U00020000-\U0003134f';
  c_unspaced constant text := '[' || groundwell.unspaced_letters() || ']+';
  -- Remove trade mark signs first: NFKC would turn one into two more letters of the word before it.
  v_text text := regexp_replace(normalize(translate(p_text, '™℠', '  '), nfkc),
    '[\u00ad\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u065f]', '', 'g');
begin
  if v_text ~ '[\u0660-\u1819]' then
    v_text := translate(v_text, groundwell.other_digits(), repeat('0123456789', 20));
  end if;
  if v_text ~ '[\u06a9\u06cc\u3041-\u3096]' then
    v_text := translate(
      v_text, groundwell.variant_letters(false), groundwell.variant_letters(true));
  end if;
  if v_text !~ c_unspaced then
    return v_text;
  end if;
  return concat_ws(' ', regexp_replace(v_text, c_unspaced, ' ', 'g'), (
    select string_agg(concat_ws(' ',
      letter || following,
      -- One Han character is a word too. So is a Korean word's first syllable, since the rest may
      -- be a particle.
      case when letter ~ ('[' || c_han || ']') or length(run[1]) = 1
        or place = 1 and letter ~ '[\uac00-\ud7af]' then letter end), ' ')
    from regexp_matches(v_text, c_unspaced, 'g') run,
      unnest(string_to_array(run[1], null), (string_to_array(run[1], null))[2:])
        with ordinality pair (letter, following, place)));
end;
$$;

-- Removes the accents and ligatures of a lower-case word. The Cyrillic й is kept, because it is a
-- letter of its own and stemmers need it.
create or replace function groundwell.without_accents(p_word text)
returns text
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
begin
  return translate(replace(replace(replace(
    normalize(regexp_replace(normalize(p_word, nfd), '(?<!и)[\u0300-\u036f]', '', 'g'), nfc),
    'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe'), 'ıłøđς', 'ilodσ');
end;
$$;

-- Chooses a word's stemmer by its script, such as Greek or Cyrillic. A word in any other script
-- gets the stemmer of the watch's language.
create or replace function groundwell.stemmer_for(p_word text, p_language text)
returns regdictionary
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
begin
  return 'pg_catalog.' || case
    when p_word ~ '^[\u0370-\u03ff]' then 'greek'
    when p_word ~ '^[\u0400-\u04ff]' then case p_language when 'serbian' then p_language
      else 'russian' end
    when p_word ~ '^[\u0530-\u058f]' then 'armenian'
    when p_word ~ '^[\u0600-\u06ff]' then 'arabic'
    when p_word ~ '^[\u0900-\u097f]' then case p_language when 'nepali' then p_language
      else 'hindi' end
    when p_word ~ '^[\u0b80-\u0bff]' then 'tamil'
    when p_language in ('greek', 'russian', 'armenian', 'arabic', 'hindi', 'nepali', 'tamil')
      then 'english'
    else p_language end || '_stem';
end;
$$;

-- The forms that a token is indexed under besides its words, in lower case:
--   c++, c#, .net     a name with its symbol
--   12500             an amount without its separators
--   kx4410b, 2.14.1   a number, version or address as a whole, and each two parts of it
--   wifi, att, usa    a short word without its hyphen, apostrophe, ampersand or dots
create or replace function groundwell.exact_forms(p_token text)
returns text[]
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
declare
  v_token text collate pg_c_utf8 := lower(p_token collate pg_c_utf8);
begin
  return array(
    select m[1]
    from regexp_matches(v_token, '(\m[a-z]+(?:\+\+|#)(?!\w)|(?<![\w.)\]])\.[a-z]+\M)', 'g') m
    union
    select translate(m[1], ',.''’', '')
    from regexp_matches(v_token, '((?<![\d.,])\d{1,3}(?:[,.''’]\d{3})+(?!\d))', 'g') m
    union
    -- Join the parts, keeping a dot only between two digits, so that 2.14 differs from 214.
    select regexp_replace(array_to_string(joined, '.'), '(?<!\d)\.|\.(?!\d)', '', 'g')
    from regexp_matches(v_token, '[[:alnum:]]+(?:[-./:@+][[:alnum:]]+)+', 'g') m,
      regexp_split_to_array(m[1], '[-./:@+]') parts, lateral (
      select parts union select parts[i:i + 1] from generate_series(1, cardinality(parts) - 1) i
    ) runs (joined)
    where m[1] ~ '[\d@]' and length(m[1]) <= 128
    union
    select translate(m[1], '-''’&.', '')
    -- Read only 200 characters, because a lookbehind's time grows with the square of the length.
    from regexp_matches(left(v_token, 200),
      '(?<![-\w.])([[:alpha:]]+[-''’&][[:alpha:]]+|[[:alpha:]](?:\.[[:alpha:]])+)(?![-\w])', 'g') m
    where length(m[1]) <= 13 and m[1] !~ '[''’]s$');
end;
$$;

-- The digits of each telephone number in a text, whole and without its first groups, which people
-- often leave out. A number's groups can be separate tokens, so this reads the whole text.
create or replace function groundwell.telephone_numbers(p_text text)
returns text
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
begin
  if p_text !~ '[0-9]\)?[- .][0-9]{3}' then
    return null;
  end if;
  return (
    select string_agg(digits, ' ')
    from regexp_matches(p_text, '[0-9]+(?:[- .()]{1,2}[0-9]{2,})+', 'g') m,
      regexp_split_to_array(m[1], '[- .()]+') groups,
      generate_series(1, cardinality(groups) - 1) first, array_to_string(groups[first:], '') digits
    where length(m[1]) <= 22 and length(digits) >= 7);
end;
$$;

-- A title or a query in the form in which the two are compared: lower-case words without accents,
-- with one space between them.
create or replace function groundwell.plain_words(p_text text)
returns text
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
begin
  return btrim(regexp_replace(
    case when octet_length(p_text) = length(p_text) then lower(p_text collate "C")
      else groundwell.without_accents(lower(groundwell.fold_text(p_text) collate pg_c_utf8))
        collate "C" end,
    '[ -/:-@[-`{-~[:space:]\u00a0-\u00bf\u2000-\u206f\u3000-\u3002]+', ' ', 'g'));
end;
$$;

-- A word's first one and two letters, as `a*` and `ab*`. Titles are indexed under these, because so
-- short a prefix has too many completions to look up one by one.
create or replace function groundwell.word_starts(p_word text)
returns text[]
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
begin
  return (array[left(p_word, 1) || '*', left(p_word, 2) || '*'])[:length(p_word) - 1];
end;
$$;

-- A whole title or query as one form, without spaces or punctuation and ending in `=`. A query that
-- equals a title then matches it by one term.
create or replace function groundwell.whole_title(p_text text)
returns text
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
begin
  return nullif(replace(groundwell.plain_words(p_text), ' ', ''), '') || '=';
end;
$$;

-- Hashes a form to its term. With p_in_title it gives a different term, so that titles can be
-- searched alone. Prefixes (`ab*`) and whole titles (`abc=`) occur only in titles, and have one
-- term.
create or replace function groundwell.term_of(p_form text, p_in_title boolean default false)
returns integer
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
begin
  return (hashtext(case when p_in_title and right(p_form, 1) not in ('*', '=') then '^' || p_form
    else p_form end collate "C") & 2147483647) % 1000000000 + 1;
end;
$$;

-- The words of each token, in lower case; for an identifier, its parts as well as the whole.
create or replace function groundwell.token_words(p_tokens text[])
returns table (token text, word text, kind text)
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
begin
  return query
  with folded as materialized (
    select token, case when octet_length(token) = length(token) then token
      else groundwell.fold_text(token) end collate pg_c_utf8 as letters
    from unnest(p_tokens) token
  ),
  words as materialized (
    select token, word, word ~ '_|.[[:upper:]]' as may_split
    from (
      -- The ranges hold the vowel signs of Indic scripts, which are not all classed as letters.
      select token, string_to_table(
        regexp_replace(letters, '[^[:alnum:]_\u0900-\u0963\u0971-\u0dff]+', ' ', 'g'), ' ') as word
      from folded) split
    where length(word) between 1 and 128
  ),
  identifiers as materialized (
    select token, word, array_remove(string_to_array(lower(regexp_replace(word,
      '(?<=[[:lower:][:digit:]])(?=[[:upper:]])|(?<=[[:upper:]])(?=[[:upper:]][[:lower:]]{2})',
      '_', 'g')), '_'), '') as parts
    from words where may_split
  ),
  forms (token, word, kind) as (
    select token, lower(word), 'plain' from words where not may_split
    union all
    select token, unnest(parts), case when word ~ '^[A-Z]+$' then 'capitals' else 'part' end
    from identifiers
    union all
    select token, array_to_string(parts, ''), 'whole' from identifiers where cardinality(parts) > 1
    union all
    select token, unnest(groundwell.exact_forms(letters)), 'exact' from folded
    -- Skip the tokens that cannot have an exact form, since groundwell.exact_forms is slow.
    where letters ~ '[-+#.,''’/:@&]' and (
      letters ~ '[+#]|(^|\W)[[:alpha:]]?\.[[:alpha:]]|[[:alpha:]][-''’&][[:alpha:]]'
      or letters ~ '[\d@]' and letters ~ '[[:alnum:]][-.,''’/:@][[:alnum:]]')
    union all
    select token, (regexp_matches(letters, groundwell.emoji_pattern(), 'g'))[1], 'plain' from folded
    where octet_length(letters) > length(letters) + 1
  )
  select token, word collate "default", kind from forms;
end;
$$;

-- The forms of each token's words. Each has a role:
--   word       the stem of a word
--   stop word  a word such as "the". A query matches it only in titles, unless all of the query's
--              words are stop words.
--   whole      the stem of a whole identifier, beside those of its parts
--   exact      a token with symbols or separators, kept as one word: c++, kx4410b, wifi
--   variant    the word as it is written, or its stem without accents. It is indexed so that a
--              completion or a correction finds only the rows that hold that very word.
create or replace function groundwell.token_forms(
  p_tokens text[], p_language text default 'english'
)
returns table (token text, word text, form text, role text)
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
declare
  v_ascii_stemmer regdictionary := groundwell.stemmer_for('a', p_language);
begin
  return query
  with words as materialized (
    select token, word as written, kind, is_ascii,
      case when is_ascii then word else groundwell.without_accents(word) end as word,
      case when is_ascii then v_ascii_stemmer
        else groundwell.stemmer_for(word, p_language) end as stemmer
    from groundwell.token_words(p_tokens),
      lateral (select octet_length(word) = length(word)) a (is_ascii)
  ),
  stemmed as materialized (
    select token, word, kind,
      case when kind = 'exact'
        then coalesce(case when word ~ '^[a-z]+$' then (ts_lexize(stemmer, word))[1] end, word)
        -- A number's stem has no leading zeros.
        when strpos(word, '0') > 0 then regexp_replace(word, '(?<![0-9])0+(?=[0-9])', '')
        -- German spells an umlaut ae, oe or ue where it cannot be typed.
        else (ts_lexize(stemmer, case p_language
          when 'german' then regexp_replace(word, '([ao]|(?<![qae])u)e', '\1', 'g')
          else word end))[1] end as stem,
      -- Stem the accented spelling too, since most stemmers recognise endings by their accents.
      case when not is_ascii and word <> written and kind <> 'exact'
        and stemmer not in ('english_stem'::regdictionary, 'german_stem'::regdictionary)
        then coalesce(groundwell.without_accents((ts_lexize(stemmer, written))[1]), '')
      end as accented_stem
    from words
  )
  select token, word, coalesce(nullif(accented_stem, ''), stem, word), case
      when kind in ('exact', 'whole') then kind
      when kind <> 'part' and coalesce(accented_stem, stem, '') = '' then 'stop word'
      else 'word' end
  from stemmed
  union all
  select token, word, word, 'variant' from stemmed
  where word <> coalesce(nullif(accented_stem, ''), stem)
  union all
  select token, word, stem, 'variant' from stemmed
  where stem not in (word, nullif(accented_stem, ''))
  union all
  -- A stop word in capitals is also indexed as an ordinary word, so that "IT" can be found.
  select token, word, upper(word), 'word' from stemmed where kind = 'capitals' and stem is null;
end;
$$;

-- The terms of a text's words. It is meant for constant text, which the planner tokenises once.
create or replace function groundwell.terms_of(p_text text)
returns integer[]
language sql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
  select array(
    select groundwell.term_of(form) from groundwell.token_forms(string_to_array(p_text, ' '))
    where role = 'word')
$$;
