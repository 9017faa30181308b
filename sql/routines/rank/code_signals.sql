-- What rank_code reads from a query: its weighted terms, and the names and roles that it asks for.

-- In code, English filler such as "correctly" is as rare as a real subject, so inverse frequency
-- alone overrates it. A subject recurs in the files that mention it, and filler does not: each
-- term is also weighed by its chunks per file.
create or replace function groundwell.code_terms(p_scope_ids integer[], p_query text)
returns groundwell.query_term[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select (q.term, q.by_chunk * focus, q.by_document * focus, q.chunks)::groundwell.query_term
    from groundwell.query_terms(p_scope_ids, p_query) q,
      ln(1 + q.chunks::float8 / q.documents) focus);
end;
$$;

-- How many candidates each retriever gives. Few chunks define an entity of a given type.
create or replace function groundwell.code_depth(p_question groundwell.question, p_limit integer)
returns integer
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return greatest(p_limit, case when p_question.filters ->> 'entity_type' is null then 300
    else 1500 end);
end;
$$;

-- The factor for each file role. Source comes first, unless the query names another role.
create or replace function groundwell.role_weights(p_query text)
returns jsonb
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select jsonb_object_agg(role, case when p_query ~* asked_by then 1.2 else usual end)
    from (values
      ('source', 1, null),
      ('config', 0.9, '\m(config|configuration|settings)\M'),
      ('docs', 0.8, '\m(docs?|documentation|readme|guide|changelog)\M'),
      ('test', 0.6, '\m(test(s|ed|ing)?|specs?|fixtures?)(\M|_)'),
      ('generated', 0.5, '\m(auto)?generated\M'),
      ('vendored', 0.5, '\m(vendor(ed)?|third.party|node_modules)\M')
    ) roles (role, usual, asked_by));
end;
$$;

-- The words of a query that are written as code: `back_quoted`, snake_case, camelCase, a.b, a::b
-- or call(). A query of one word, perhaps after `class` or the like, is a look-up of that name.
create or replace function groundwell.typed_names(p_query text)
returns table (name text, dotted text, strength float8)
language plpgsql immutable strict rows 2
set search_path = public, extensions, pg_temp
as $$
declare
  -- More than all the other signals can add up to, even in a file whose role halves it.
  c_look_up constant float8 := 12;
  c_mention constant float8 := 1.5;
  v_query text collate pg_c_utf8 := regexp_replace(p_query,
    '^\s*((export|async|class|def|fn|func|function|interface|struct|type|enum|const)\s+)*(?=\S)',
    '');
  v_words integer := regexp_count(v_query, '\S+');
begin
  if v_words > 50 then
    -- A mention would earn too little to pay for its look-up.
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

-- The files that define a typed name. They are candidates however their words rank.
create or replace function groundwell.defining_documents(p_scope_ids integer[], p_query text)
returns bigint[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select distinct e.document_id from groundwell.typed_names(p_query) t, groundwell.entities_named(
      p_scope_ids, t.name, p_unless_common => t.strength <= 1 and t.name = t.dotted) e
    where e.entity_type <> 'module');
end;
$$;

-- The chunks of these documents that define a typed name. p_likely_ids are the files to search for
-- top-level variables, which are not entities and so have no index.
create or replace function groundwell.definition_scores(
  p_scope_ids integer[], p_document_ids bigint[], p_query text, p_likely_ids bigint[]
)
returns table (document_id bigint, ordinal integer, score float8)
language plpgsql stable rows 5
set search_path = public, extensions, pg_temp
set jit = off
as $$
#variable_conflict use_column
begin
  return query
  with typed as materialized (select * from groundwell.typed_names(p_query)),
  found as materialized (
    select t.dotted, t.strength, e.document_id, e.line_number,
      case when e.name <> t.name then 0.1
        when right('.' || e.qualified_name, length(t.dotted) + 1) <> '.' || t.dotted then 0.3
        when e.entity_type = 'method' then 0.9
        else 1 end as fit
    from typed t, groundwell.entities_named(
      p_scope_ids, t.name, p_unless_common => t.strength <= 1 and t.name = t.dotted) e
    where e.entity_type <> 'module'
    union all
    select t.dotted, t.strength, e.document_id, (e.details -> 'variables' -> t.name)::integer,
      case when t.name = t.dotted then 0.8 else 0.3 end
    from typed t, lateral (
      select * from groundwell.modules x
      where t.strength > 1 and x.document_id = any(p_likely_ids) offset 0) e
    where e.details -> 'variables' ? t.name
  ),
  best as (
    -- In a sentence, a name that many files define says little about any of them.
    select document_id, line_number, strength * fit / case
      when strength > 1 then 1 else count(*) over (partition by dotted, fit) end as score
    from found where document_id in (select unnest(p_document_ids))
    order by 3 desc, 1, 2 limit 200
  )
  select b.document_id, c.ordinal, max(b.score)
  from best b, lateral (
    select x.ordinal from groundwell.chunk_texts x
    where x.document_id = b.document_id and x.end_line >= b.line_number
    order by x.ordinal limit 1) c
  group by 1, 2;
end;
$$;

-- BM25 of each chunk's heading, which names the definitions that the chunk holds or continues.
-- Tokenising a heading is expensive, so only the first few chunks get a score.
create or replace function groundwell.heading_scores(
  p_chunks groundwell.scored_chunk[], p_terms groundwell.query_term[]
)
returns table (document_id bigint, ordinal integer, score float8, is_imports boolean)
language plpgsql stable rows 100
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
#variable_conflict use_column
declare
  c_most_scored constant integer := 40;
  c_typical_length constant float8 := 4;
  v_query sparsevec := groundwell.query_vector(p_terms);
  v_headings text[] := array(
    select (
      select heading from groundwell.chunk_texts t
      where t.document_id = c.document_id and t.ordinal = c.ordinal)
    from unnest(p_chunks) c);
  v_weights sparsevec[] :=
    (groundwell.weigh_texts(v_headings[:c_most_scored], c_typical_length)).weights;
begin
  return query
  select document_id, ordinal, inner_product(weights, v_query), heading = '(imports)'
  from unnest(p_chunks, v_headings, v_weights) c (document_id, ordinal, score, heading, weights);
end;
$$;
