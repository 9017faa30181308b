-- Campaigns, with their audiences, budgets, results and platforms.

do $$
begin
  if to_regclass('public.compass_campaigns') is not null then return; end if;
  create table public.compass_campaigns (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    name text not null,
    channel text,
    status text not null default 'active',
    objective text,
    starts_on date,
    ends_on date,
    created_at timestamptz not null default clock_timestamp(),
    -- Lets other tables refer to a campaign of their own contract only.
    unique (contract_id, id)
  );
  call groundwell_agency.protect('public.compass_campaigns');
end
$$;

-- A persona with no campaign serves every campaign of its contract.
do $$
begin
  if to_regclass('public.compass_personas') is not null then return; end if;
  create table public.compass_personas (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    campaign_id uuid,
    name text not null,
    description text not null default '',
    created_at timestamptz not null default clock_timestamp(),
    foreign key (contract_id, campaign_id)
      references public.compass_campaigns (contract_id, id) on delete cascade
  );
  create index on public.compass_personas (contract_id, campaign_id);
  call groundwell_agency.protect('public.compass_personas');
end
$$;

-- Rows add up. One with no channel takes its campaign's.
do $$
begin
  if to_regclass('public.compass_budgets') is not null then return; end if;
  create table public.compass_budgets (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    campaign_id uuid,
    channel text,
    period_start date not null,
    period_end date not null,
    amount numeric not null check (amount >= 0),
    check (period_start <= period_end),
    foreign key (contract_id, campaign_id)
      references public.compass_campaigns (contract_id, id) on delete set null (campaign_id)
  );
  create index on public.compass_budgets (contract_id, campaign_id);
  call groundwell_agency.protect('public.compass_budgets');
end
$$;

do $$
begin
  if to_regclass('public.compass_metrics') is not null then return; end if;
  create table public.compass_metrics (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    campaign_id uuid,
    day date not null default current_date,
    impressions bigint not null default 0,
    clicks bigint not null default 0,
    leads bigint not null default 0,
    spend numeric not null default 0,
    foreign key (contract_id, campaign_id)
      references public.compass_campaigns (contract_id, id) on delete set null (campaign_id)
  );
  create index on public.compass_metrics (contract_id, campaign_id);
  create index on public.compass_metrics (contract_id, day);
  call groundwell_agency.protect('public.compass_metrics');
end
$$;

-- Shared by all contracts. Platforms change their limits, so the rows are a start, to be edited.
do $$
begin
  if to_regclass('public.compass_platform_specs') is not null then return; end if;
  create table public.compass_platform_specs (
    platform text primary key check (platform = lower(platform)),
    name text not null,
    specs jsonb not null default '{}'
  );
  alter table public.compass_platform_specs enable row level security;
  revoke all on public.compass_platform_specs from public, anon, authenticated, service_role;
  grant select on public.compass_platform_specs to authenticated;
  grant select, insert, update, delete on public.compass_platform_specs to service_role;
  create policy members_read on public.compass_platform_specs for select to authenticated
    using (exists (select groundwell_agency.my_contracts('team', 'client')));

  insert into public.compass_platform_specs (platform, name, specs) values
  ('linkedin', 'LinkedIn single image ad', '{"characters": {"introText": 150, "headline": 70}}'),
  ('meta', 'Meta feed ad', '{"characters": {"primaryText": 125, "headline": 27}}'),
  (
    'search', 'Responsive search ad',
    '{"characters": {"headline": 30, "description": 90}, "headlines": 15, "descriptions": 4}'
  ),
  (
    'display', 'Responsive display ad',
    '{"characters": {"headline": 30, "longHeadline": 90, "description": 90, "businessName": 25}}'
  );
end
$$;
