-- The recipe `creative-brief`: context for one campaign's brief, from its channel's plan.

create or replace function groundwell_agency.creative_brief(p_contract_id uuid, p_campaign_id uuid)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select jsonb_build_object(
    'campaign', campaign,
    -- The latest plan for this channel, or else the latest plan that has no channel.
    'currentPlan', coalesce((
      select document
      from groundwell_agency.deliverables(p_contract_id, 'plan')
      where lower(document ->> 'channel') = lower(campaign ->> 'channel')
        or not document ? 'channel'
      order by document ? 'channel' desc, age
      limit 1
    ), groundwell_agency.latest_upload(p_contract_id, 'plan')),
    'personas', groundwell_agency.personas(p_contract_id, p_campaign_id),
    'budgetAndTimeline', (
      select jsonb_build_object(
        'startsOn', campaign -> 'startsOn',
        'endsOn', campaign -> 'endsOn',
        'budget', sum(b.amount),
        'spent', spent,
        'remaining', sum(b.amount) - spent
      )
      from public.compass_budgets as b
      where b.contract_id = p_contract_id and b.campaign_id = p_campaign_id
      having count(*) > 0 or campaign ?| array['startsOn', 'endsOn']
    ),
    'excludedDocuments', groundwell_agency.superseded(p_contract_id)
  )
  from groundwell_agency.campaign(p_contract_id, p_campaign_id) as campaign,
    groundwell_agency.results(p_contract_id, '-infinity', 'infinity', p_campaign_id) as results,
    coalesce((results ->> 'spend')::numeric, 0) as spent
$$;

select groundwell.define_recipe(
  name => 'creative-brief',
  description => 'A creative brief for one campaign.',
  records => 'groundwell_agency.creative_brief',
  params => '{
    "campaignId": "The campaign; while the contract has none, any UUID."
  }',
  budget => 10000,
  shrinkable => array['currentPlan'],
  topics => '[
    {
      "name": "brand-feedback",
      "query": "client feedback on the brand: guidelines, logo, colours, imagery",
      "sourceTypes": ["feedback", "transcript", "meeting", "note", "upload"]
    },
    {
      "name": "past-brief-performance",
      "query": "how past creative briefs performed, what the brief got right or wrong"
    },
    {
      "name": "tone-and-voice",
      "query": "preferred tone of voice, words to use and avoid"
    },
    {
      "name": "competitor-creative",
      "query": "competitor creative: visuals, design and campaigns of competitors"
    },
    {
      "name": "focus",
      "query": "brand guidelines, creative feedback, audience insights, messaging preferences",
      "limit": 20
    }
  ]'
);
