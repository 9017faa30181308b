-- The conditions that a query puts on a hit: required words, excluded words and quoted phrases.

-- Those of the documents that hold every required word and no excluded one, in any of their chunks.
create or replace function groundwell.filter_by_words(
  p_document_ids bigint[], p_query groundwell.query
)
returns bigint[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_words groundwell.query_word[] := p_query.words;
  v_required integer := 0;
  v_excluded integer := 0;
  v_word groundwell.query_word;
begin
  foreach v_word in array p_query.words loop
    v_required := v_required + (v_word.role = 'required')::integer;
    v_excluded := v_excluded + (v_word.role = 'excluded')::integer;
  end loop;
  if v_required + v_excluded = 0 then
    return p_document_ids;
  end if;
  return array(
    with alternatives as materialized (
      select word, in_text, second_half, (v_words[word]).role = 'required' as is_required
      from unnest(p_query.alternatives)
      where (v_words[word]).role in ('required', 'excluded') and kind <> 'typed')
    select id from unnest(p_document_ids) id
    where (
      select count(distinct word) = v_required and bool_and(is_required) is not false
      from (select terms from groundwell.chunks where document_id = id offset 0) c, alternatives
      where least(inner_product(terms, in_text), inner_product(terms, second_half)) > 0));
end;
$$;

-- The documents that could match by their words, if the posting lists give at most p_most of them:
-- those that hold the rarest required word or, with p_needs_a_word, any word. Else null.
create or replace function groundwell.documents_with_words(
  p_scope_ids integer[], p_query groundwell.query, p_needs_a_word boolean, p_most bigint
)
returns bigint[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_words groundwell.query_word[] := p_query.words;
  v_word groundwell.query_word;
  v_rarest integer;
  v_total bigint := 0;
begin
  for place in 1..cardinality(p_query.words) loop
    v_word := v_words[place];
    v_total := v_total + v_word.chunks;
    if v_word.role = 'required' and (v_word.chunks < (v_words[v_rarest]).chunks) is not false
    then
      v_rarest := place;
    end if;
  end loop;
  if (coalesce((v_words[v_rarest]).chunks, case when p_needs_a_word then v_total end)
    <= p_most) is not true
  then
    return null;
  end if;
  if v_rarest is not null then
    -- Do not test the rarest word again: every document found through it holds it, and the test is
    -- slow for a word with thousands of completions.
    v_word := v_words[v_rarest];
    v_word.role := 'counted';
    p_query.words[v_rarest] := v_word;
  end if;
  return groundwell.filter_by_words(array(
    select distinct document_id from unnest(groundwell.find_holders(p_scope_ids, array(
      select a from unnest(groundwell.text_alternatives(p_query)) a
      where (a.word = v_rarest) is not false)))), p_query);
end;
$$;

-- Whether groundwell.filter_by_text can drop any chunk.
create or replace function groundwell.has_text_condition(p_query groundwell.query)
returns boolean
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  v_alternative groundwell.alternative;
begin
  foreach v_alternative in array p_query.alternatives loop
    if v_alternative.kind = 'split' then
      return true;
    end if;
  end loop;
  return p_query.phrases <> '{}';
end;
$$;

-- Keeps the chunks that hold the quoted phrases. If a chunk needs a word that it holds only as two
-- halves, the halves must be next to each other. This reads the chunks' text, because the index
-- does not store words' positions.
create or replace function groundwell.filter_by_text(
  p_chunks groundwell.scored_chunk[], p_query groundwell.query
)
returns groundwell.scored_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if not groundwell.has_text_condition(p_query) then
    return p_chunks;
  end if;
  return array(
    with alternatives as materialized (select * from unnest(groundwell.text_alternatives(p_query)))
    select k from unnest(p_chunks) k, lateral (
      select terms from groundwell.chunks
      where document_id = k.document_id and ordinal = k.ordinal offset 0
    ) c, lateral (
      select context || ' ' || content as whole from groundwell.chunk_texts
      where document_id = k.document_id and ordinal = k.ordinal offset 0) t
    where t.whole collate pg_c_utf8 ~* all(p_query.phrases) and (
      select bool_or(is_held) and bool_and(is_held or role <> 'required') from (
        select (p_query.words[word]).role,
          bool_or(kind <> 'split') or strpos(
            replace(groundwell.plain_words(t.whole), ' ', ''), (p_query.words[word]).word
          ) > 0 as is_held
        from alternatives
        where least(inner_product(c.terms, in_text), inner_product(c.terms, second_half)) > 0
        group by word) words));
end;
$$;
