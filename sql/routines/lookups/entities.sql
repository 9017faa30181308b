-- Finds definitions by name or by description. It needs no model.

-- The substrings to look for: each query word cut to its stem, with weights that add up to one.
-- Rare words weigh more, and stop words count only when there is nothing else.
create or replace function groundwell.entity_needles(p_access groundwell.access, p_query text)
returns table (needle text, weight float8)
language plpgsql stable rows 4
set search_path = public, extensions, pg_temp
as $$
declare
  v_view groundwell.caller_view := groundwell.listed_view(p_access);
  v_counted record := groundwell.count_words(v_view, groundwell.parse_query(
    groundwell.ask('code', p_query, null, null, null, 1, 1, 'ranking'), v_view));
  v_words groundwell.query_word[] :=
    groundwell.with_holders(v_counted.words, v_counted.holders, p_access.document_ids);
begin
  return query
  with words as (
    select word, (ts_lexize('pg_catalog.english_stem', word))[1] as stem
    from (
      select distinct m[1] as word
      from regexp_matches(lower(regexp_replace(p_query collate pg_c_utf8,
        '(?<=[[:lower:][:digit:]])(?=[[:upper:]])|(?<=[[:upper:]])(?=[[:upper:]][[:lower:]]{2})',
        ' ', 'g')), '[[:alnum:]]+', 'g') m
    ) found
  ),
  weighed as (
    select case
        when length(stem) < 3 or stem is null then word
        when starts_with(word, stem) and stem !~ '..[^aeiou]i$' then stem
        -- Drop the stem's last letter: `queries` has the stem `queri`, which is not part of
        -- `query`.
        when length(stem) > 3 and starts_with(word, left(stem, -1)) then left(stem, -1)
        else word end as kept,
      greatest(0.1, (
        select groundwell.bm25_idf(w.chunks, v_view.chunk_count) from unnest(v_words) w
        where w.role <> 'stop word' and w.word = groundwell.without_accents(words.word) collate "C"
        limit 1)) as rarity
    from words where stem is not null or not exists (select from words where stem is not null)
    order by 2 desc, 1 limit 16
  )
  select kept::text collate "default", rarity / sum(rarity) over () from weighed;
end;
$$;

-- The signals and their weights: exact name 1, partial name 0.7, qualified name 0.5, keywords 0.3,
-- docstring 0.2, path 0.1. All but the first are in proportion to the query's words that they hold.
-- An entity with the exact name also gets the next three signals in full. If its name differs in
-- case or separators, or it is a module, the first signal is 0.65 in place of 1, so that no
-- docstring or path can lift it above the name as typed.
create or replace function groundwell.rank_entities(
  p_access groundwell.access, p_query text, p_limit integer
)
returns table (document_id bigint, ordinal integer, score float8)
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_custom_plan
set work_mem = '64MB'
set jit = off
as $$
#variable_conflict use_column
declare
  v_typed text := regexp_replace(btrim(p_query, E' \t\r\n'), '(?<=\w)\(\)$', '');
  v_suffix text := '.' || replace(v_typed, '::', '.');
  v_squashed text := translate(lower(v_typed collate pg_c_utf8), '_- ', '');
  v_needles text[];
  v_weights float8[];
  v_patterns text[];
begin
  select array_agg(needle), array_agg(weight), array_agg('%' || needle || '%')
  into v_needles, v_weights, v_patterns
  from groundwell.entity_needles(p_access, p_query);

  return query
  with folded as (
    select e.document_id, e.ordinal, e.entity_type, e.keywords, e.line_number, d.title, d.file_role,
      e.name = v_typed or right('.' || e.qualified_name, length(v_suffix)) = v_suffix as is_typed,
      replace(lower(e.name collate pg_c_utf8), '_', '') as name,
      replace(lower(e.qualified_name collate pg_c_utf8), '_', '') as qualified_name,
      lower(e.docstring collate pg_c_utf8) as docstring, d.path
    from (
      select id, title, file_role, lower(title collate pg_c_utf8) as path
      from groundwell.documents where id = any(p_access.document_ids) offset 0) d
    join groundwell.entities e on e.document_id = d.id
    offset 0
  ),
  candidates as (
    select *, is_typed or name = v_squashed as is_exact,
      ' ' || array_to_string(keywords, ' ') as keyword_text
    from folded
    where is_typed or name = v_squashed or qualified_name like any(v_patterns)
      or docstring like any(v_patterns) or path like any(v_patterns)
    offset 0
  )
  select c.document_id, c.ordinal, round((
      case when c.is_exact
        then case when c.is_typed and c.entity_type <> 'module' then 1 else 0.65 end
          + 0.7 + 0.5 + 0.3
        -- If two names match the same words, the shorter scores higher.
        else 0.7 * s.name * (0.9 + 0.1 * least(1, s.letters / greatest(length(c.name), 1)))
          + 0.5 * s.qualified_name + 0.3 * s.keywords
      end + 0.2 * s.docstring + 0.1 * s.path)::numeric, 4)::float8
  from candidates c, lateral (
    select coalesce(sum(n.weight) filter (where strpos(c.name, n.needle) > 0), 0) as name,
      coalesce(sum(length(n.needle)) filter (where strpos(c.name, n.needle) > 0), 0)::float8
        as letters,
      coalesce(sum(n.weight) filter (where strpos(c.qualified_name, n.needle) > 0), 0)
        as qualified_name,
      coalesce(sum(n.weight) filter (where strpos(c.keyword_text, ' ' || n.needle) > 0), 0)
        as keywords,
      coalesce(sum(n.weight) filter (where strpos(c.docstring, n.needle) > 0), 0) as docstring,
      coalesce(sum(n.weight) filter (where strpos(c.path, n.needle) > 0), 0) as path
    from unnest(v_needles, v_weights) n (needle, weight)
  ) s
  -- On a tie, source comes before its tests and copies.
  order by 3 desc, c.file_role <> 'source', c.title collate "C", c.line_number, c.ordinal
  limit p_limit;
end;
$$;

create or replace function groundwell.entity_matches(
  p_access groundwell.access, p_query text, p_limit integer
)
returns table (
  entity_type text, name text, qualified_name text, file_path text, line_number integer,
  signature text, docstring text, keywords text[], score float8
)
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.ask('code', p_query, null, null, null,
    groundwell.within_match_limits('code', p_query, 'p_limit', p_limit), null, 'ranking');
  return query
  select e.entity_type, e.name, e.qualified_name, d.title, e.line_number, e.signature, e.docstring,
    e.keywords, r.score
  from groundwell.rank_entities(p_access, p_query, p_limit) with ordinality r
  join groundwell.documents d on d.id = r.document_id,
    groundwell.entity_at(r.document_id, r.ordinal) e
  order by r.ordinality;
end;
$$;

create or replace function public.match_code_entities(
  p_project_id text, p_query text, p_limit integer default 10
)
returns table (
  entity_type text, name text, qualified_name text, file_path text, line_number integer,
  signature text, docstring text, keywords text[], score float8
)
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    m.entity_type,
    m.name,
    m.qualified_name,
    m.file_path,
    m.line_number,
    m.signature,
    m.docstring,
    m.keywords,
    m.score
  from groundwell.entity_matches(groundwell.access_to('code', p_project_id), p_query, p_limit) as m
  where p_project_id is not null;
end;

select groundwell.grant_to_readers(array[
  'groundwell.entity_matches', 'public.match_code_entities'
]);
