-- The first half of a commit: it drops outdated parts, and computes the chunks of the rest. It
-- locks no scope, so several workers can tokenise for one scope at the same time.

create or replace function groundwell.embedded_text(p_context text, p_content text)
returns text
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return concat_ws(E'\n', nullif(p_context, ''), btrim(p_content, E' \t\r\n'));
end;
$$;

-- Text that sorts as the key does: integers by value, alone or as the parts of a composite key.
create or replace function groundwell.sort_key(p_key text)
returns text
language plpgsql stable strict
set search_path = public, extensions, pg_temp
as $$
begin
  return left((
    select string_agg(
      case when part ~ '^-?[0-9]{1,19}$' then (part::numeric + 2e19)::text else part end,
      E'\x01' order by place)
    from jsonb_array_elements_text(
      case when starts_with(p_key, '[') and pg_input_is_valid(p_key, 'jsonb') then p_key::jsonb
        else jsonb_build_array(p_key) end
    ) with ordinality parts (part, place)), 400);
end;
$$;

-- A chunk's content without the names of its row's columns.
create or replace function groundwell.unlabelled_content(p_text groundwell.chunk_texts)
returns text
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select string_agg(substr(p_text.content, lower(kept) + 1, upper(kept) - lower(kept)), ' ')
    from unnest(int4multirange(int4range(0, length(p_text.content))) - p_text.labels) kept);
end;
$$;

-- The parts whose job still has the version that the worker claimed, with those jobs locked.
-- A later part counts only if those before it are stored, since a failover may have lost one.
create or replace function groundwell.accept_parts(p_collection text, p_parts jsonb)
returns groundwell.part[]
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    with sent as materialized (
      select p.*, j.queued_at, j.stored_chunks, j.stored_entities,
        case when p.first then 0
          else coalesce((p.chunks #> '{0,ordinal}')::integer, j.stored_chunks) end as chunks_from,
        case when p.first then 0
          else coalesce((p.entities #> '{0,ordinal}')::integer, j.stored_entities)
        end as entities_from
      from (
        select * from jsonb_to_recordset(p_parts) p (
          watch_id integer, source_key text collate "C", version bigint, "row" jsonb, state text,
          reason text, language text, role text, chunker_version integer, first boolean,
          last boolean, chunks jsonb, entities jsonb)
        -- Lock jobs in the same order as groundwell.drain_changes, to avoid a deadlock.
        order by watch_id, source_key offset 0
      ) p, lateral (
        select * from groundwell.jobs x
        where x.watch_id = p.watch_id and x.source_key = p.source_key and x.version = p.version
        for update) j
    )
    select (
      (
        case when kept.is_edit then d.id
          else nextval('groundwell.documents_id_seq') end,
        p.watch_id, p.source_key, s.id, p.state, p.reason, p.row ->> 'title',
        p.row ->> 'source_type', p.row ->> 'date', p.language, p.role,
        -- Until the last part, the chunks after this one's range are still there.
        greatest(p.chunks_from + jsonb_array_length(p.chunks),
          case when kept.is_edit and not p.last then d.chunk_count end),
        p.row ->> 'fingerprint', p.row ->> 'row_version', p.chunker_version, p.queued_at, now(),
        md5(p.watch_id || ':' || s.id || ':' || (p.row ->> 'thread')),
        case when p.row ->> 'thread' is not null then groundwell.sort_key(p.source_key) end
      )::groundwell.documents,
      p.version, kept.is_edit, p.last,
      p.chunks, p.chunks_from, p.chunks_from + jsonb_array_length(p.chunks),
      p.entities, p.entities_from, p.entities_from + coalesce(jsonb_array_length(p.entities), 0)
    )::groundwell.part
    from sent p
    left join lateral (
      select id from groundwell.scopes
      where collection = p_collection and scope_key = p.row ->> 'scope' offset 0) s on true
    left join lateral (
      select * from groundwell.documents x
      where x.watch_id = p.watch_id and x.source_key = p.source_key offset 0) d on true,
    lateral (select (d.scope_id = s.id and p.state = 'indexed') is true as is_edit) kept
    where p.first or kept.is_edit and d.fingerprint = (p.row ->> 'fingerprint')::uuid
      and p.chunks_from <= p.stored_chunks and p.entities_from <= p.stored_entities);
end;
$$;

-- Turns the parts' JSON into chunks. A chunk that the stored document already has keeps its terms
-- and its number, even if it has moved. New chunks have neither yet.
create or replace function groundwell.stage_chunks(p_parts groundwell.part[])
returns groundwell.staged_chunk[]
language plpgsql volatile
set search_path = public, extensions, pg_temp
-- Forbid nested loops, because the planner cannot estimate how many chunks a part has.
set enable_nestloop = off
as $$
begin
  return array(
    with given as (
      select (p.document).id as document_id, (p.document).scope_id, c.ordinal, c.start, c."end",
        (select language from groundwell.watches where id = (p.document).watch_id),
        nullif((p.document).title, (p.document).source_key) as title,
        coalesce(c.windows_before, 0) as windows_before,
        coalesce(c.windows_after, 0) as windows_after, coalesce(c.keywords, '') as keywords,
        case when c.content ~ '\S' then encode(substr(sha256(convert_to(
          groundwell.embedded_text(c.context, c.content), 'UTF8')), 1, 16), 'hex')::uuid
        end as text_hash,
        ((p.document).id, c.ordinal, c.start_line, c.end_line, c.page, c."time", c.speaker,
          c.heading, c.context, c.content, coalesce(c.keywords, ''), c.turns,
          (select range_agg(int4range((ends -> 0)::integer, (ends -> 1)::integer))
            from jsonb_array_elements(c.labels) ends)
        )::groundwell.chunk_texts as chunk_text
      from unnest(p_parts) p, jsonb_to_recordset(p.chunks) c (
        ordinal integer, start integer, "end" integer, start_line integer, end_line integer,
        page integer, "time" float8, speaker text, heading text, context text, content text,
        keywords text, windows_before integer, windows_after integer, turns jsonb, labels jsonb)
      offset 0
    ),
    stored as (
      select c.* from unnest(p_parts) p, lateral (
        select x.document_id, x.ordinal, x.text_hash, x.number, x.terms, t.keywords,
          coalesce(t.labels, '{}') as labels
        from groundwell.chunks x, lateral (
          select keywords, labels from groundwell.chunk_texts
          where document_id = x.document_id and ordinal = x.ordinal offset 0) t
        where p.is_edit and x.document_id = (p.document).id and x.ordinal >= p.chunks_from
          -- Reuse chunks only if the title is unchanged, since their terms include the title's.
          and (p.document).title =
            (select title from groundwell.documents where id = (p.document).id)
          and x.ordinal < case when p.is_last then 2147483647 else p.chunks_to end
          and x.number > (
            select coalesce(outdated_through, 0) from groundwell.scopes
            where id = (p.document).scope_id)
        offset 0) c
    ),
    -- A text that the document repeats is matched occurrence by occurrence.
    matched as (
      select g.*, s.number, s.terms
      from (
        select *, coalesce((chunk_text).labels, '{}') as labels,
          row_number() over (partition by document_id, text_hash order by ordinal) as nth
        from given) g
      left join (
        select *, row_number() over (partition by document_id, text_hash order by ordinal) as nth
        from stored) s using (document_id, text_hash, keywords, labels, nth)
    )
    select (
      (m.document_id, m.ordinal, m.scope_id, m.start, m."end", m.windows_before, m.windows_after,
        m.text_hash, m.terms, m.number)::groundwell.chunks,
      m.chunk_text, m.language, m.title)::groundwell.staged_chunk
    from matched m);
end;
$$;

-- Gives terms to the chunks that have no number. A chunk of white space gets none, not even those
-- of its context.
create or replace function groundwell.tokenize_chunks(
  p_chunks groundwell.staged_chunk[],
  out chunks groundwell.staged_chunk[], out words groundwell.words[]
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
declare
  -- Matches a uuid at the start of a chunk's context, where a row without a title has its key. It
  -- is removed, because it would add ten terms that no one searches for.
  c_uuid_title constant text := '^[0-9a-f]{8}-[-0-9a-f]{27}(?=$|\s)';
begin
  with weighed as materialized (
    select scope_id, staged, groundwell.weigh_texts(texts, 100, language, titles) as result
    from (
      select (s.chunk).scope_id, s.language, array_agg(s) as staged,
        array_agg(case when (s.chunk_text).content ~ '\S' then concat_ws(' ',
          (s.chunk_text).keywords, regexp_replace((s.chunk_text).context, c_uuid_title, ''),
          case when (s.chunk_text).labels is null then (s.chunk_text).content
            else groundwell.unlabelled_content(s.chunk_text) end,
          groundwell.telephone_numbers((s.chunk_text).content)) end) as texts,
        array_agg(case when (s.chunk_text).content ~ '\S' then left(s.title, 300) end) as titles
      from unnest(p_chunks) s where (s.chunk).number is null group by 1, 2) groups
  ),
  pairs as (select unnest(staged) as s, unnest((result).weights) as terms from weighed)
  select array(
      select s from unnest(p_chunks) s where (s.chunk).number is not null
      union all
      select ((c.document_id, c.ordinal, c.scope_id, c.start_offset, c.end_offset, c.windows_before,
          c.windows_after, c.text_hash, pairs.terms, null)::groundwell.chunks,
        (s).chunk_text, (s).language, (s).title)::groundwell.staged_chunk
      from pairs, lateral (select ((s).chunk).*) c),
    array(select (scope_id, unnest((result).forms))::groundwell.words from weighed)
  into chunks, words;
end;
$$;
