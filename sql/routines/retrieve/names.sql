-- Finds the definitions of the names that a code query mentions.

-- The words of a query that are written as code: `back_quoted`, snake_case, camelCase, a.b, a::b
-- or call(). A query of one word, perhaps after `class` or the like, is a look-up of that name.
create or replace function groundwell.typed_names(p_query text)
returns table (name text, dotted text, strength float8)
language plpgsql immutable strict rows 2
set search_path = public, extensions, pg_temp
as $$
declare
  -- The strength of a one-word query's name. It exceeds the sum of all other signals, even in a
  -- file whose role halves it, so that the definition comes first.
  c_look_up constant float8 := 12;
  c_mention constant float8 := 1.5;
  v_query text collate pg_c_utf8 := regexp_replace(p_query,
    '^\s*((export|async|class|def|fn|func|function|interface|struct|type|enum|const)\s+)*(?=\S)',
    '');
  v_words integer := regexp_count(v_query, '\S+');
begin
  if v_words > 50 then
    -- Skip long queries: a name in one adds too little to the score to be worth looking up.
    return;
  end if;
  return query
  select distinct substring(path from '[^.]+$') collate "default", path collate "default",
    case when v_words = 1 then c_look_up else c_mention / v_words end
  from regexp_matches(
      v_query, '(`?)([\w$]+(?:(?:\.|::|#|->|-)[\w$]+)*)(\(?)', 'g') with ordinality m (part, place),
    regexp_replace(part[2], '::|#|->', '.', 'g') path
  where length(path) <= 400
    and (v_words = 1 or part[1] <> '' or part[3] <> '' or path ~ '[_.]|.[[:upper:]]'
      or (place > 1 and path ~ '^[[:upper:]]'))
  limit 16;
end;
$$;

-- The definitions of the names in the query, whoever may see them. For a caller with many rows, a
-- plain word that very many files define is skipped. For one with few rows it is not, because
-- hidden files would then affect the result.
create or replace function groundwell.typed_definitions(p_query text, p_view groundwell.caller_view)
returns table (dotted text, strength float8, document_id bigint, line_number integer, fit float8)
language plpgsql stable rows 5
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select t.dotted, t.strength, e.document_id, e.line_number,
    case when e.name <> t.name then 0.1
      when right('.' || e.qualified_name, length(t.dotted) + 1) <> '.' || t.dotted then 0.3
      when e.entity_type = 'method' then 0.9
      else 1 end::float8
  from groundwell.typed_names(p_query) t, groundwell.entities_named(
    (p_view.access).scope_ids, t.name,
    p_unless_common => not p_view.is_small and t.strength <= 1 and t.name = t.dotted) e
  where e.entity_type <> 'module';
end;
$$;

-- The files that define a typed name. They are candidates however their words rank.
create or replace function groundwell.defining_documents(
  p_question groundwell.question, p_view groundwell.caller_view
)
returns bigint[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if p_question.collection <> 'code' or p_view.is_listed then
    return '{}';
  end if;
  return array(
    select distinct document_id from groundwell.typed_definitions(p_question.words, p_view));
end;
$$;
