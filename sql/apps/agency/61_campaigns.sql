-- Campaigns, results and budgets, as recipes show them.

-- While a contract has no campaigns, the campaign is a record that does not exist yet. After that,
-- a wrong id is a mistake. The answer depends only on rows that the caller can see.
create or replace function groundwell_agency.campaign(p_contract_id uuid, p_campaign_id uuid)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  campaign jsonb := (
    select to_jsonb(c) from public.compass_campaigns as c
    where c.contract_id = p_contract_id and c.id = p_campaign_id
  );
begin
  if campaign is null and exists (
    select from public.compass_campaigns as c
    where c.contract_id = p_contract_id or c.id = p_campaign_id
  ) then
    raise sqlstate 'PT404' using
      message = format('This contract has no campaign %s.', p_campaign_id),
      hint = 'Take campaignId from this contract''s rows in compass_campaigns.';
  end if;
  return groundwell_agency.as_record(campaign);
end
$$;

create or replace function groundwell_agency.personas(p_contract_id uuid, p_campaign_id uuid)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select jsonb_agg(
    jsonb_build_object('name', p.name, 'description', p.description)
    order by p.campaign_id is null, p.name
  )
  from public.compass_personas as p
  where p.contract_id = p_contract_id and (p.campaign_id = p_campaign_id or p.campaign_id is null)
$$;

-- Sums and rates over a period, for one campaign or all. Null when nothing was measured.
create or replace function groundwell_agency.results(
  p_contract_id uuid, p_from date, p_to date, p_campaign_id uuid default null
)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select jsonb_build_object(
    'impressions', sum(m.impressions),
    'clicks', sum(m.clicks),
    'leads', sum(m.leads),
    'spend', sum(m.spend),
    'clickRatePercent', round(100 * sum(m.clicks) / nullif(sum(m.impressions), 0), 2),
    'costPerLead', round(sum(m.spend) / nullif(sum(m.leads), 0), 2)
  )
  from public.compass_metrics as m
  where m.contract_id = p_contract_id
    and m.day between p_from and p_to
    and (p_campaign_id is null or m.campaign_id = p_campaign_id)
  having count(*) > 0
$$;

-- A period's results, by campaign, beside those of the equally long period before it.
create or replace function groundwell_agency.performance(p_contract_id uuid, p_from date, p_to date)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select jsonb_build_object(
    'periodStart', p_from,
    'periodEnd', p_to,
    'totals', totals,
    'previousPeriod',
    groundwell_agency.results(p_contract_id, p_from - (p_to - p_from + 1), p_from - 1),
    'byCampaign', (
      select jsonb_agg(
        jsonb_build_object('name', c.name, 'channel', c.channel) || results order by c.name
      )
      from public.compass_campaigns as c,
        groundwell_agency.results(p_contract_id, p_from, p_to, c.id) as results
      where c.contract_id = p_contract_id and results is not null
    )
  )
  from groundwell_agency.results(p_contract_id, p_from, p_to) as totals
  where totals is not null
$$;

-- Budget rows, each with its channel and its campaign's name.
create or replace function groundwell_agency.budgets(p_contract_id uuid)
returns table (channel text, campaign text, period_start date, period_end date, amount numeric)
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select lower(coalesce(b.channel, c.channel)), c.name, b.period_start, b.period_end, b.amount
  from public.compass_budgets as b
  left join public.compass_campaigns as c on c.id = b.campaign_id
  where b.contract_id = p_contract_id
$$;

-- Budget against actual spend. A budget row counts by the share of its days in the period.
create or replace function groundwell_agency.spend(p_contract_id uuid, p_from date, p_to date)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  with amounts (channel, budget, actual) as (
    select
      b.channel,
      b.amount * (least(b.period_end, p_to) - greatest(b.period_start, p_from) + 1)
        / (b.period_end - b.period_start + 1),
      0
    from groundwell_agency.budgets(p_contract_id) as b
    where b.period_start <= p_to and b.period_end >= p_from
    union all
    select lower(c.channel), 0, m.spend
    from public.compass_metrics as m
    left join public.compass_campaigns as c on c.id = m.campaign_id
    where m.contract_id = p_contract_id and m.day between p_from and p_to
  ),
  channels as (
    select channel, round(sum(budget), 2) as budget, sum(actual) as actual
    from amounts
    group by channel
  )
  select jsonb_build_object(
    'budget', sum(budget),
    'actual', sum(actual),
    'overBudgetBy', sum(actual - budget),
    'byChannel', jsonb_agg(to_jsonb(channels) order by channel)
  )
  from channels
  having count(*) > 0
$$;
