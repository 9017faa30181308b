-- The recipe `roadmap`: context for the next roadmap, from the current one and the research.

create or replace function groundwell_agency.roadmap(p_contract_id uuid)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select jsonb_build_object(
    'contract', groundwell_agency.contract(p_contract_id),
    'currentRoadmap', groundwell_agency.latest_deliverable(p_contract_id, 'roadmap'),
    'research', groundwell_agency.latest_deliverable(p_contract_id, 'research'),
    'points', groundwell_agency.points(p_contract_id),
    'performance', (
      select groundwell_agency.performance(p_contract_id, max(m.day) - 89, max(m.day))
      from public.compass_metrics as m
      where m.contract_id = p_contract_id
    ),
    'campaigns', (
      select jsonb_agg(
        groundwell_agency.as_record(to_jsonb(c) - 'created_at') || jsonb_build_object(
          'results', groundwell_agency.results(p_contract_id, '-infinity', 'infinity', c.id)
        )
        order by c.name
      )
      from public.compass_campaigns as c
      where c.contract_id = p_contract_id and c.status = 'active'
    ),
    'excludedDocuments', groundwell_agency.superseded(p_contract_id)
  )
$$;

select groundwell.define_recipe(
  name => 'roadmap',
  description => 'The next roadmap, from the current one, the research and the results.',
  records => 'groundwell_agency.roadmap',
  budget => 12000,
  shrinkable => array['currentRoadmap', 'research'],
  topics => '[
    {
      "name": "strategy-changes",
      "query": "change of strategy, new strategic direction, decision to shift focus",
      "sourceTypes": ["transcript", "meeting", "note", "upload"]
    },
    {
      "name": "direction-feedback",
      "query": "client feedback on the current direction and roadmap",
      "sourceTypes": ["feedback", "transcript", "meeting", "note", "upload"]
    },
    {
      "name": "new-priorities",
      "query": "new priorities, market shifts, new opportunities"
    },
    {
      "name": "post-mortems",
      "query": "campaign post-mortem: what worked, what failed, lessons learned",
      "sourceTypes": ["post_mortem", "post-mortem", "upload"]
    },
    {
      "name": "competitive-landscape",
      "query": "competitive landscape: competitors, their pricing and positioning"
    },
    {
      "name": "focus",
      "query": "strategic direction, client priorities, budget shifts, market changes",
      "limit": 20
    }
  ]'
);
