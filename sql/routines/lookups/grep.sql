-- The lines that match a regular expression. A document's chunks are joined first, so a match may
-- cross them.

-- The numbers of the lines on which a match begins.
create or replace function groundwell.matching_lines(
  p_text text, p_expression text, p_required text, p_spans_lines boolean
)
returns integer[]
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  v_text text collate pg_c_utf8 := groundwell.with_line_feeds(ltrim(p_text, E'\ufeff'));
begin
  if p_required = '' and v_text !~ p_expression then
    return '{}';
  elsif p_spans_lines then
    -- Insert a mark before each match, and report the lines that this changed.
    return array(
      select number from unnest(
        string_to_array(v_text, E'\n'),
        string_to_array(regexp_replace(v_text, p_expression, '>\&', 'g'), E'\n')
      ) with ordinality l (line, marked, number)
      where line <> marked);
  end if;
  return array(
    select number
    -- Remove the final newline, so that it does not count as the start of another line.
    from string_to_table(case when right(v_text, 1) = E'\n' then left(v_text, -1) else v_text end,
      E'\n') with ordinality l (line, number)
    where case when strpos(line, p_required) > 0 then line ~ p_expression end);
end;
$$;

-- The lines with these numbers and those around them. A long line is cut to the part that matches.
create or replace function groundwell.lines_around(
  p_document_id bigint, p_numbers integer[], p_expression text, p_before integer, p_after integer
)
returns table (number integer, line text, is_match boolean)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_length constant integer := 200;
  v_last integer := p_numbers[cardinality(p_numbers)] + p_after;
  v_excerpt jsonb := groundwell.excerpt(p_document_id, null, p_numbers[1] - p_before, v_last, null);
  v_lines text[] := string_to_array(
    groundwell.with_line_feeds(ltrim(v_excerpt ->> 'text', E'\ufeff')), E'\n');
  v_skipped integer := (v_excerpt -> 'start_line')::integer - 1;
  v_line_count integer := groundwell.line_count(p_document_id);
  v_first integer;
begin
  for number, is_match in
    select n, bool_or(n = m)
    from unnest(p_numbers) m,
      generate_series(greatest(m - p_before, 1), least(m + p_after, v_line_count)) n
    group by n order by n
  loop
    line := coalesce(v_lines[number - v_skipped], '');
    if length(line) > c_length then
      v_first := greatest(1, least(
        regexp_instr(line collate pg_c_utf8, p_expression) - c_length / 3,
        length(line) - c_length + 1));
      line := concat(case when v_first > 1 then '…' end, substr(line, v_first, c_length),
        case when v_first + c_length <= length(line) then '…' end);
    end if;
    return next;
  end loop;
end;
$$;

-- Returns one page of matching lines, with source files before tests and copies. p_required is text
-- that every match contains, used to skip files quickly; it may be empty.
create or replace function groundwell.grep(
  p_access groundwell.access, p_expression text, p_required text, p_line_breaks integer,
  p_path text, p_context integer, p_offset integer, p_limit integer
)
returns json
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
set work_mem = '64MB'
set jit = off
as $$
declare
  v_filters jsonb := jsonb_build_object('path', p_path);
  v_document_ids bigint[];
begin
  perform groundwell.check_limit('p_limit', p_limit, 5000);
  if (p_context between 0 and 100 and p_line_breaks between 0 and 1000) is not true then
    perform groundwell.refuse('Too many lines are asked for around a match.', 'Ask for 0 to 100.');
  end if;
  perform groundwell.check_filters(v_filters);
  -- Try the pattern once, so that an invalid one is an error even when no file is searched.
  perform '' collate pg_c_utf8 ~ p_expression;
  v_document_ids := groundwell.filter_documents(p_access.document_ids, v_filters);
  return (
    with searched as materialized (
      select d.id, groundwell.matching_lines(
        t.text, p_expression, p_required, p_line_breaks > 0) as numbers
      from unnest(v_document_ids) d (id), lateral (
        select string_agg(content, '' order by ordinal) as text
        from groundwell.chunk_texts where document_id = d.id) t
      where strpos(t.text, p_required) > 0
    ),
    files as materialized (
      select s.*, d.title, (sum(cardinality(numbers)) over (
        order by array_position('{source,config,test,docs,generated,vendored}', d.file_role),
          d.title collate "C", d.id
      ) - cardinality(numbers) - p_offset)::integer as matches_before
      from searched s join groundwell.documents d using (id) where numbers <> '{}'
    )
    select json_build_object(
      'freshness', groundwell.freshness(p_access),
      'unsearched', groundwell.unsearched_files(p_access, p_path, true),
      'searched_count', cardinality(v_document_ids),
      'file_count', count(*),
      'match_count', coalesce(sum(cardinality(numbers)), 0),
      'lines', array(
        select json_build_array(f.title, l.number, l.line, l.is_match)
        from files f, groundwell.lines_around(
          f.id, f.numbers[1 - matches_before:p_limit - matches_before], p_expression,
          p_context, p_context + p_line_breaks) l
        where matches_before < p_limit and matches_before + cardinality(f.numbers) > 0
        order by matches_before, l.number))
    from files);
exception
  when invalid_regular_expression then
    perform groundwell.refuse(
      format('The pattern is not valid: %s.', replace(sqlerrm, 'invalid regular expression: ', '')),
      'To find the text as it is written, leave regex off.');
  when query_canceled then
    perform groundwell.refuse(
      'The pattern was not matched within the database''s statement timeout.',
      'Simplify it, put some literal text in it, or narrow the path.');
end;
$$;

create or replace function public.groundwell_grep(
  p_collection text, p_scope text, p_expression text, p_required text, p_line_breaks integer,
  p_path text, p_context integer, p_offset integer, p_limit integer
)
returns json
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.grep(
    groundwell.access_to(p_collection, p_scope),
    p_expression, p_required, p_line_breaks, p_path, p_context, p_offset, p_limit
  );
end;

select groundwell.grant_to_readers(array['groundwell.grep', 'public.groundwell_grep']);
