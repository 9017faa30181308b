-- The points ledger, as recipes show it.

create or replace function groundwell_agency.points_delivered(
  p_contract_id uuid, p_from date, p_to date
)
returns numeric
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select coalesce(sum(t.points), 0)
  from public.compass_tasks as t
  where t.contract_id = p_contract_id
    and t.status = 'delivered'
    and coalesce(t.delivered_on, t.created_at::date) between p_from and p_to
$$;

-- The six months up to the latest delivery, idle ones included, against the monthly allowance.
create or replace function groundwell_agency.points_trend(p_contract_id uuid)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  with span as (
    select
      date_trunc('month', min(day)::timestamp) as first_month,
      date_trunc('month', max(day)::timestamp) as last_month,
      nullif((groundwell_agency.contract(p_contract_id) ->> 'monthlyPoints')::numeric, 0)
        as allowance
    from public.compass_tasks as t, coalesce(t.delivered_on, t.created_at::date) as day
    where t.contract_id = p_contract_id and t.status = 'delivered'
  )
  select jsonb_agg(
    jsonb_build_object(
      'month', to_char(month, 'YYYY-MM'),
      'delivered', delivered,
      'utilizationPercent', round(100 * delivered / allowance)
    )
    order by month
  )
  from span,
    generate_series(
      greatest(first_month, last_month - interval '5 months'), last_month, interval '1 month'
    ) as month,
    groundwell_agency.points_delivered(
      p_contract_id, month::date, (month + interval '1 month')::date - 1
    ) as delivered
$$;

-- Null until the contract has an invoice, a credit memo or a task.
create or replace function groundwell_agency.points(p_contract_id uuid)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  with ledger (kind, points) as (
    select 'purchased', i.points from public.compass_invoices as i
    where i.contract_id = p_contract_id and i.status in ('open', 'paid')
    union all
    select 'credited', m.points from public.compass_credit_memos as m
    where m.contract_id = p_contract_id
    union all
    select t.status, t.points from public.compass_tasks as t
    where t.contract_id = p_contract_id
  ),
  totals as (
    select
      coalesce(sum(points) filter (where kind = 'purchased'), 0) as purchased,
      coalesce(sum(points) filter (where kind = 'credited'), 0) as credited,
      coalesce(sum(points) filter (where kind = 'delivered'), 0) as delivered,
      coalesce(sum(points) filter (where kind = 'working'), 0) as working
    from ledger
    having count(*) > 0
  )
  select jsonb_build_object(
    'purchased', purchased,
    'credited', credited,
    'delivered', delivered,
    'balance', purchased + credited - delivered,
    'working', working,
    'available', purchased + credited - delivered - working,
    'trend', groundwell_agency.points_trend(p_contract_id)
  )
  from totals
$$;
