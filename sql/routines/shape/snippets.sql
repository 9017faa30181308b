-- Cuts a chunk down to the line or two that a list of results shows.

-- At most 240 characters of the text, around the stretch with the most different marked words. It
-- is cut at spaces where there are any, and `…` stands for what is left out. p_marks and `marks`
-- are as groundwell.highlights gives them.
create or replace function groundwell.snippet(
  p_text text, p_marks jsonb, out snippet text, out marks jsonb
)
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  c_length constant integer := 240;
  c_lead_in constant integer := 60;
  c_longest_word constant integer := 30;
  v_start integer;
  v_end integer;
begin
  if length(p_text) <= c_length then
    snippet := p_text;
    marks := p_marks;
    return;
  end if;
  with spans as (
    select (m -> 0)::integer as start, (m -> 1)::integer as stop
    from jsonb_array_elements(p_marks) m
  )
  select first.start into v_start
  from spans first
  join spans s on s.start >= first.start and s.stop <= first.start + c_length - c_lead_in
  group by first.start
  order by count(distinct lower(substr(p_text, s.start + 1, s.stop - s.start))) desc, first.start
  limit 1;

  v_start := least(greatest(v_start - c_lead_in, 0), length(p_text) - c_length);
  v_end := v_start + c_length;
  if v_start > 0 then
    v_start := v_start + coalesce(
      length(substring(substr(p_text, v_start, c_longest_word) from '^\S*\s+')) - 1, 0);
  end if;
  if v_end < length(p_text) then
    v_end := v_end - coalesce(
      length(substring(right(left(p_text, v_end + 1), c_longest_word) from '\s+\S*$')) - 1, 0);
  end if;
  snippet := concat(case when v_start > 0 then '…' end,
    substr(p_text, v_start + 1, v_end - v_start), case when v_end < length(p_text) then '…' end);
  marks := to_jsonb(array(
    select array[greatest(start, v_start) - shift, least(stop, v_end) - shift]
    from jsonb_array_elements(p_marks) m, lateral (
      select (m -> 0)::integer, (m -> 1)::integer, greatest(v_start - 1, 0)) s (start, stop, shift)
    where start < v_end and stop > v_start));
end;
$$;

-- The hits of match_rows. p_rows is the `hits` of groundwell.page_probe, and p_chunks has the chunk
-- to quote for each row that has one.
create or replace function groundwell.describe_rows(
  p_search groundwell.search, p_rows jsonb, p_chunks groundwell.matched_row[]
)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_texts text[];
  v_titles text[];
  v_text_marks jsonb[];
  v_title_marks jsonb[];
begin
  if p_rows = '[]' then
    return p_rows;
  end if;
  select array_agg(coalesce(r ->> 3, '') order by place), array_agg(coalesce((
      select btrim(content, E' \t\r\n') from groundwell.chunk_texts
      where document_id = c.document_id and ordinal = c.ordinal), '') order by place)
  into v_titles, v_texts
  from jsonb_array_elements(p_rows) with ordinality page (r, place)
  -- Use a full join to rule out a nested loop, which many matches would make slow.
  full join unnest(p_chunks) c on c.watch_id = (r -> 0)::integer and c.source_key = r ->> 1
  where (place > 0) is not distinct from true;
  if (p_search.question).words is not null then
    v_text_marks := groundwell.highlights(p_search, v_texts, false);
    v_title_marks := groundwell.highlights(p_search, v_titles, true);
  end if;
  return to_jsonb(array(
    select jsonb_build_object(
      'source', (
        select groundwell.table_name(source) from groundwell.watches where id = (r -> 0)::integer),
      'source_id', r -> 1, 'scope', r -> 2, 'title', coalesce(r ->> 3, r ->> 1),
      'title_highlights', coalesce(v_title_marks[place], '[]'),
      'snippet', s.snippet, 'highlights', s.marks, 'row', '{}'::jsonb)
    from jsonb_array_elements(p_rows) with ordinality page (r, place),
      groundwell.snippet(v_texts[place], coalesce(v_text_marks[place], '[]')) s));
end;
$$;
