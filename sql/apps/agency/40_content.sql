-- The seven kinds of content. Clients never see a row that is team_only.

-- A note stays with the team until it is shared.
do $$
begin
  if to_regclass('public.compass_notes') is not null then return; end if;
  create table public.compass_notes (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    title text not null default 'Note',
    content text not null,
    team_only boolean not null default true,
    created_at timestamptz not null default clock_timestamp()
  );
  create index on public.compass_notes (contract_id);
  call groundwell_agency.protect('public.compass_notes', 'not team_only');
end
$$;

-- Each version is a row. Recipes read the types roadmap, research, plan (by channel),
-- creative_brief (by campaign) and analysis (by period_end).
do $$
begin
  if to_regclass('public.compass_deliverables') is not null then return; end if;
  create table public.compass_deliverables (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    type text not null,
    title text not null default 'Deliverable',
    content text not null,
    version integer not null default 1,
    channel text,
    campaign_id uuid,
    period_end date,
    team_only boolean not null default false,
    created_at timestamptz not null default clock_timestamp(),
    foreign key (contract_id, campaign_id)
      references public.compass_campaigns (contract_id, id) on delete set null (campaign_id)
  );
  create index on public.compass_deliverables (contract_id, type, created_at desc);
  create index on public.compass_deliverables (contract_id, campaign_id);
  call groundwell_agency.protect('public.compass_deliverables', 'not team_only');
end
$$;

do $$
begin
  if to_regclass('public.compass_transcripts') is not null then return; end if;
  create table public.compass_transcripts (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    title text not null default 'Meeting',
    content text not null,
    team_only boolean not null default false,
    created_at timestamptz not null default clock_timestamp()
  );
  create index on public.compass_transcripts (contract_id);
  call groundwell_agency.protect('public.compass_transcripts', 'not team_only');
end
$$;

do $$
begin
  if to_regclass('public.compass_research') is not null then return; end if;
  create table public.compass_research (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    title text not null default 'Research',
    content text not null,
    team_only boolean not null default false,
    created_at timestamptz not null default clock_timestamp()
  );
  create index on public.compass_research (contract_id);
  call groundwell_agency.protect('public.compass_research', 'not team_only');
end
$$;

do $$
begin
  if to_regclass('public.compass_feedback') is not null then return; end if;
  create table public.compass_feedback (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    title text not null default 'Client feedback',
    content text not null,
    team_only boolean not null default false,
    created_at timestamptz not null default clock_timestamp()
  );
  create index on public.compass_feedback (contract_id);
  call groundwell_agency.protect('public.compass_feedback', 'not team_only', 'not team_only');
end
$$;

do $$
begin
  if to_regclass('public.compass_post_mortems') is not null then return; end if;
  create table public.compass_post_mortems (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    title text not null default 'Post-mortem',
    content text not null,
    team_only boolean not null default false,
    created_at timestamptz not null default clock_timestamp()
  );
  create index on public.compass_post_mortems (contract_id);
  call groundwell_agency.protect('public.compass_post_mortems', 'not team_only');
end
$$;

do $$
begin
  if to_regclass('public.compass_uploads') is not null then return; end if;
  create table public.compass_uploads (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    path text not null,
    source_type text default 'upload',
    content bytea not null,
    team_only boolean not null default false,
    created_at timestamptz not null default clock_timestamp(),
    unique (contract_id, path)
  );
  -- An upload of another type can stand in for a deliverable, which only the team may write.
  call groundwell_agency.protect(
    'public.compass_uploads', 'not team_only',
    'not team_only and source_type in (''upload'', ''feedback'')');
end
$$;
