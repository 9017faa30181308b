-- The recipe `plan`: context for turning the roadmap into work for each channel.

create or replace function groundwell_agency.plan(p_contract_id uuid)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select jsonb_build_object(
    'contract', groundwell_agency.contract(p_contract_id),
    'currentRoadmap', groundwell_agency.latest_deliverable(p_contract_id, 'roadmap'),
    'research', groundwell_agency.latest_deliverable(p_contract_id, 'research'),
    -- The budgets that have not ended or, if all have, the last ones.
    'budgetAllocation', (
      select jsonb_agg(
        groundwell_agency.as_record(to_jsonb(b)) order by b.period_start, b.channel, b.campaign
      )
      from groundwell_agency.budgets(p_contract_id) as b
      where b.period_end >= (
        select least(current_date, max(period_end)) from groundwell_agency.budgets(p_contract_id)
      )
    ),
    'excludedDocuments', groundwell_agency.superseded(p_contract_id)
  )
$$;

select groundwell.define_recipe(
  name => 'plan',
  description => 'A channel plan, from the roadmap, the research and the budgets.',
  records => 'groundwell_agency.plan',
  budget => 12000,
  shrinkable => array['currentRoadmap', 'research'],
  topics => '[
    {
      "name": "tactics",
      "query": "tactics and execution: how to run, launch and schedule the work",
      "sourceTypes": ["transcript", "meeting", "note", "upload"]
    },
    {
      "name": "past-plan-performance",
      "query": "how the last plan performed, results by channel against target"
    },
    {
      "name": "client-preferences",
      "query": "client preferences on approach, process and ways of working"
    },
    {
      "name": "team-capacity",
      "query": "team capacity, staffing, workload, resource constraints"
    },
    {
      "name": "focus",
      "query": "tactical execution, channel performance, implementation feedback",
      "limit": 20
    }
  ]'
);
