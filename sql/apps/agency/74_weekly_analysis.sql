-- The recipe `weekly-analysis`: a period's results, its budget and the analysis before it.

create or replace function groundwell_agency.weekly_analysis(
  p_contract_id uuid, p_period_start date, p_period_end date
)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if p_period_end - p_period_start not between 0 and 365 then
    raise sqlstate 'PT400' using
      message = 'periodEnd must be on or after periodStart, and within a year of it.',
      hint = 'Both days count, so a week runs from Monday to Sunday.';
  end if;
  return jsonb_build_object(
    'performance', groundwell_agency.performance(p_contract_id, p_period_start, p_period_end),
    -- An analysis with no period_end counts if it was written by the period's last day.
    'previousAnalysis', coalesce((
      select document
      from groundwell_agency.deliverables(p_contract_id, 'analysis'),
        cast(coalesce(document ->> 'periodEnd', document ->> 'createdAt') as date) as ended
      where ended < p_period_start or not document ? 'periodEnd' and ended <= p_period_end
      order by ended desc, age
      limit 1
    ), groundwell_agency.latest_upload(p_contract_id, 'analysis', p_period_end)),
    'spend', groundwell_agency.spend(p_contract_id, p_period_start, p_period_end),
    'points', groundwell_agency.points(p_contract_id) || jsonb_build_object(
      'deliveredInPeriod',
      groundwell_agency.points_delivered(p_contract_id, p_period_start, p_period_end)
    ),
    'excludedDocuments', groundwell_agency.superseded(p_contract_id)
  );
end
$$;

select groundwell.define_recipe(
  name => 'weekly-analysis',
  description => 'A performance analysis of one period.',
  records => 'groundwell_agency.weekly_analysis',
  params => '{
    "periodStart": "The first day of the period.",
    "periodEnd": "The last day of the period, which counts."
  }',
  budget => 8000,
  shrinkable => array['previousAnalysis'],
  topics => '[
    {
      "name": "watch-list",
      "query": "what to watch and monitor this week, risks",
      "dateTo": "{{params.periodEnd}}",
      "preferRecent": true
    },
    {
      "name": "client-concerns",
      "query": "client concerns, worries and priorities",
      "sourceTypes": ["feedback", "transcript", "meeting", "note", "upload"],
      "dateTo": "{{params.periodEnd}}",
      "preferRecent": true
    },
    {
      "name": "strategic-goals",
      "query": "strategic goals and targets for the quarter and the year"
    },
    {
      "name": "historical-trends",
      "query": "historical trend, seasonal pattern, change over past months"
    },
    {
      "name": "this-period",
      "query": "what happened: results, changes, problems and decisions",
      "dateFrom": "{{params.periodStart}}",
      "dateTo": "{{params.periodEnd}}"
    },
    {
      "name": "focus",
      "query": "performance concerns, client priorities, previous recommendations",
      "limit": 20
    }
  ]'
);
