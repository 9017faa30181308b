-- What rank_code reads from a query: its weighted terms, and the names and roles that it asks for.

-- The query's terms (hashes of words) for scoring whole files, weighed by how many files hold each
-- word.
create or replace function groundwell.file_weights(p_query groundwell.query)
returns sparsevec
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  v_words groundwell.query_word[] := p_query.words;
begin
  return groundwell.as_vector(array(
    select (word, unnest(terms), factor * (v_words[word]).document_weight, 0, false)
      ::groundwell.weighted_term
    from unnest(groundwell.text_alternatives(p_query))));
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
      -- "Generated" alone is an ordinary verb, as in "when an order is generated".
      ('generated', 0.3,
        '\m(auto-?generated|codegen|generated (code|file|class|type|client|stub|source)(e?s)?)\M'),
      ('vendored', 0.5, '\m(vendor(ed)?|third.party|node_modules)\M')
    ) roles (role, usual, asked_by));
end;
$$;

-- The chunks of these documents that define a typed name. p_likely_ids are the files to search for
-- top-level variables, which are not entities and so have no index.
create or replace function groundwell.definition_scores(
  p_view groundwell.caller_view, p_document_ids bigint[], p_query text, p_likely_ids bigint[]
)
returns table (document_id bigint, ordinal integer, score float8)
language plpgsql stable rows 5
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
begin
  return query
  with found as materialized (
    select * from groundwell.typed_definitions(p_query, p_view)
    union all
    select t.dotted, t.strength, e.document_id, (e.details -> 'variables' -> t.name)::integer,
      case when t.name = t.dotted then 0.8 else 0.3 end
    from groundwell.typed_names(p_query) t, lateral (
      select * from groundwell.modules x
      where t.strength > 1 and x.document_id = any(p_likely_ids) offset 0) e
    where e.details -> 'variables' ? t.name
  ),
  best as (
    -- In a query of several words, divide a name's score among its definitions, since a name that
    -- many files define says little about any of them.
    select document_id, line_number, strength * fit / case
      when strength > 1 then 1 else count(*) over (partition by dotted, fit) end as score
    from found where (document_id in (select unnest(p_document_ids))) is true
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
  p_chunks groundwell.scored_chunk[], p_query groundwell.query
)
returns table (document_id bigint, ordinal integer, score float8, is_imports boolean)
language plpgsql stable rows 100
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
declare
  c_most_scored constant integer := 40;
  c_typical_length constant float8 := 4;
  v_query sparsevec := groundwell.as_vector(groundwell.weighted_terms(p_query));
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
