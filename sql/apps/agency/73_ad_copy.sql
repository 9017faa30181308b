-- The recipe `ad-copy`: context for one campaign's ads, from its brief and a platform's limits.

create or replace function groundwell_agency.ad_copy(
  p_contract_id uuid, p_campaign_id uuid, p_platform text, p_campaign_input jsonb default null
)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  campaign constant jsonb := groundwell_agency.campaign(p_contract_id, p_campaign_id);
begin
  return jsonb_build_object(
    -- The latest brief for this campaign, or else the latest brief that has no campaign.
    'creativeBrief', coalesce((
      select document
      from groundwell_agency.deliverables(p_contract_id, 'creative_brief')
      where document -> 'campaignId' = campaign -> 'id' or not document ? 'campaignId'
      order by document ? 'campaignId' desc, age
      limit 1
    ), groundwell_agency.latest_upload(p_contract_id, 'creative_brief')),
    'campaignInput', p_campaign_input,
    'personas', groundwell_agency.personas(p_contract_id, p_campaign_id),
    'platformSpecs', (
      select to_jsonb(s) from public.compass_platform_specs as s
      where s.platform = lower(p_platform)
    ),
    'excludedDocuments', groundwell_agency.superseded(p_contract_id)
  );
end
$$;

select groundwell.define_recipe(
  name => 'ad-copy',
  description => 'Ad copy for one campaign on one platform.',
  records => 'groundwell_agency.ad_copy',
  params => '{
    "campaignId": "The campaign; while the contract has none, any UUID.",
    "platform": "A platform in compass_platform_specs, such as linkedin or display.",
    "campaignInput": "Any JSON for the writer, such as the offer; it is passed through."
  }',
  budget => 8000,
  shrinkable => array['creativeBrief'],
  topics => '[
    {
      "name": "winning-ads",
      "query": "winning ads, best performing headline, click-through and conversion rate"
    },
    {
      "name": "creative-feedback",
      "query": "client feedback on previous ad creative and copy",
      "sourceTypes": ["feedback", "transcript", "meeting", "note", "upload"]
    },
    {
      "name": "competitor-ads",
      "query": "competitor ads: their headlines, offers and calls to action"
    },
    {
      "name": "brand-voice",
      "query": "brand voice and key messaging"
    },
    {
      "name": "focus",
      "query": "ad performance, creative feedback, competitive creative, audience response",
      "limit": 20
    }
  ]'
);
