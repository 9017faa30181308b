-- A fictional client. Its name, its competitors, its documents and its figures are all made up.
-- `db migrate` does not apply this file; `groundwell demo` does. Applying it again changes nothing.

do $sample$
declare
  contract constant uuid := '5a3b1e00-0000-4000-8000-000000000001';
  fleet constant uuid := '5a3b1e00-0000-4000-8000-0000000000c1';
  demand constant uuid := '5a3b1e00-0000-4000-8000-0000000000c2';
  retargeting constant uuid := '5a3b1e00-0000-4000-8000-0000000000c3';
begin
  insert into public.contracts (
    id, name, engagement_type, channels, monthly_budget, currency, monthly_points, starts_on
  ) values (
    contract, 'Frostline Sensors (fictional sample)', 'retainer', '{linkedin,search,display}',
    15000, 'USD', 100, '2026-07-01'
  )
  on conflict (id) do nothing;
  if not found then return; end if;

  insert into public.contract_members (contract_id, user_id, role) values
  (contract, '5a3b1e00-0000-4000-8000-0000000000a1', 'team'),
  (contract, '5a3b1e00-0000-4000-8000-0000000000a2', 'client');

  insert into public.compass_campaigns
    (id, contract_id, name, channel, status, objective, starts_on, ends_on)
  values
  (fleet, contract, 'Audit-ready fleets', 'linkedin', 'active',
    'Win 180 demo requests from pharmacy distributors.', '2026-10-01', '2026-12-31'),
  (demand, contract, 'Cold chain search', 'search', 'active',
    'Capture existing demand at under $60 a lead.', '2026-10-01', '2026-12-31'),
  (retargeting, contract, 'Summer retargeting', 'display', 'ended',
    'Bring pricing page visitors back.', '2026-07-01', '2026-09-30');

  insert into public.compass_personas (contract_id, campaign_id, name, description) values
  (contract, null, 'Fleet operations manager',
    'Runs 20 to 200 refrigerated vans. Judged on spoiled loads; distrusts long installations.'),
  (contract, fleet, 'Quality and compliance lead',
    'Answers to inspectors at a pharmacy distributor. Wants an unbroken record of every trip.'),
  (contract, demand, 'Procurement buyer',
    'Compares three vendors on price per vehicle and length of contract.');

  insert into public.compass_budgets (contract_id, campaign_id, period_start, period_end, amount)
  values
  (contract, retargeting, '2026-07-01', '2026-09-30', 9200),
  (contract, fleet, '2026-10-01', '2026-12-31', 27600),
  (contract, demand, '2026-10-01', '2026-12-31', 13800);

  insert into public.compass_metrics
    (contract_id, campaign_id, day, impressions, clicks, leads, spend)
  select contract, campaign, day, impressions + 40 * weekday, clicks + weekday, leads, spend
  from (values
    (retargeting, date '2026-07-01', date '2026-09-30', 21000, 18, 0, 100),
    (fleet, '2026-10-01', '2026-11-30', 5200, 38, 2, 290),
    (fleet, '2026-12-01', '2026-12-20', 5000, 45, 3, 330),
    (demand, '2026-10-01', '2026-12-20', 900, 41, 3, 140)
  ) as runs (campaign, first_day, last_day, impressions, clicks, leads, spend),
    generate_series(first_day::timestamp, last_day, '1 day') as day,
    extract(isodow from day) as weekday;

  insert into public.compass_invoices (contract_id, points, amount, status, issued_on) values
  (contract, 300, 45000, 'paid', '2026-07-01'),
  (contract, 300, 45000, 'void', '2026-09-28'),
  (contract, 300, 45000, 'open', '2026-10-01');

  insert into public.compass_credit_memos (contract_id, points, reason, issued_on) values
  (contract, 20, 'The landing page was two weeks late.', '2026-10-20');

  insert into public.compass_tasks (contract_id, name, points, status, delivered_on) values
  (contract, 'Market research', 70, 'delivered', '2026-07-24'),
  (contract, 'Display creative', 85, 'delivered', '2026-08-14'),
  (contract, 'Roadmap and channel plans', 95, 'delivered', '2026-09-25'),
  (contract, 'Landing page', 110, 'delivered', '2026-10-19'),
  (contract, 'Inspection checklist', 105, 'delivered', '2026-11-12'),
  (contract, 'December ad refresh', 40, 'delivered', '2026-12-09'),
  (contract, 'Customer video', 60, 'working', null),
  (contract, 'Trade show booth', 90, 'cancelled', null);

  insert into public.compass_deliverables
    (contract_id, type, title, version, channel, campaign_id, period_end, created_at, content)
  values
  (contract, 'research', 'Cold chain market research', 1, null, null, null, '2026-07-24',
$text$# Market

Frostline sells wireless temperature sensors for refrigerated vehicles. Food carriers are the
larger market, but they buy on price and change vendors often. Pharmacy distributors are fewer,
stay for five years on average and pay about twice as much per vehicle.

# Buyers

In 18 interviews, the trigger to buy was nearly always a failed inspection or a spoiled load.
Operations starts the search, and the compliance lead can veto any vendor.

# Barriers

Buyers expect to lose each van for a day. Few know that a sensor is fitted in ten minutes.$text$),
  (contract, 'roadmap', 'Roadmap, third quarter', 1, null, null, null, '2026-07-30',
$text$# Direction

Build awareness among food carriers of every size, led by display advertising. The strategic
priority is reach: be the name that a fleet manager has already seen.$text$),
  (contract, 'roadmap', 'Roadmap, fourth quarter', 2, null, null, null, '2026-09-22',
$text$# Direction

Move from broad awareness to pharmacy distributors. Lead with being ready for an inspection, and
keep spoilage as the second message.

# Channels

LinkedIn takes two thirds of the media budget and search takes the rest. Display stops on
30 September.

# Measures

Deliver 420 leads in the quarter at a blended cost under $100, a third of them accepted by sales.$text$),
  (contract, 'plan', 'LinkedIn plan', 1, 'linkedin', null, null, '2026-09-24',
$text$# Audience

Quality, compliance and fleet roles at pharmacy distributors with 50 or more employees.

# Sequence

Offer the inspection checklist first. Invite those who open it to a demo within two weeks, and
replace the images every four weeks.$text$),
  (contract, 'plan', 'Search plan', 1, 'search', null, null, '2026-09-25',
$text$# Keywords

Bid on exact phrases around vehicle temperature monitoring. Exclude home freezers and job
seekers, and send every click to the price calculator.$text$),
  (contract, 'creative_brief', 'Brief: Audit-ready fleets', 1, null, fleet, null, '2026-09-29',
$text$# Proposition

When the inspector asks, every trip's temperature record is one click away.

# Proof

A reading each minute, calibration certificates included, and ten minutes to fit a van.

# Call to action

Get the inspection checklist.$text$),
  (contract, 'analysis', 'Analysis, week to 6 December', 1, null, null, '2026-12-06', '2026-12-07',
$text$# Results

LinkedIn rose from two leads a day to three after bids went up on 1 December. Search held steady.

# Recommendations

Keep the higher bids for one more week, and replace the two oldest images.$text$),
  (contract, 'analysis', 'Analysis, week to 13 December', 1, null, null, '2026-12-13', '2026-12-14',
$text$# Results

The gain on LinkedIn held for a second week, at $110 a lead. It now spends 10% over its budget.

# Recommendations

Cover the difference from the unspent search budget, and pause both channels from 24 December.$text$);

  insert into public.compass_transcripts (contract_id, title, created_at, content) values
  (contract, 'Quarterly review', '2026-12-03',
$text$Account lead: Before we draft the next roadmap, has anything changed on your side?
Client marketing director: Yes. The board made a decision on Tuesday to change strategy. We will shift focus from regional distributors to hospital networks, starting in February.
Account lead: That is a longer sale. Does the budget move with it?
Client marketing director: A fifth of the search budget goes to events. The total stays the same.$text$),
  (contract, 'Delivery call', '2026-11-17',
$text$Media buyer: On execution, I would launch the webinar ads on a Tuesday and run them for three weeks.
Account lead: Agreed. Schedule the reminder emails two days apart, and test lead forms against the landing page.
Media buyer: Then those are the tactics. I will split the audience evenly so that the test is fair.$text$);

  insert into public.compass_notes (contract_id, title, team_only, created_at, content) values
  (contract, 'Vaccine couriers', false, '2026-11-24',
    'The market is shifting: insurers have begun to ask vaccine couriers for continuous logs. '
    'That opens a new opportunity, and sales wants couriers among next year''s priorities.'),
  (contract, 'Staffing for January', true, '2026-12-08',
    'Team capacity is tight in January. Our only motion designer is on leave until the 19th, so '
    'the workload allows one video, not three. Do not promise more until a freelancer is signed.'),
  (contract, 'Renewal risk', true, '2026-12-10',
    'The client''s finance team is concerned about our fee and has asked another agency to quote. '
    'Their priority is cost per accepted lead. Keep this within the team until the renewal call.'),
  (contract, 'Third-quarter plan in hindsight', false, '2026-10-06',
    'The last plan performed unevenly by channel. Search beat its lead target by 18%, while '
    'display reached its impression target and produced nothing that sales could use.'),
  (contract, 'What the summer brief taught us', false, '2026-10-08',
    'The summer creative brief asked for four messages at once, and the work came back muddled. '
    'Briefs with a single proposition have needed half as many rounds of revision.'),
  (contract, 'Headline test', false, '2026-11-20',
    'The winning ad was "Pass the inspection you did not know was coming". That headline had a '
    '1.4% click-through rate, twice the average, and the best conversion to demos.'),
  (contract, 'Messaging guide', false, '2026-08-05',
    'The brand voice is that of a calm engineer. The key messages, in order: proof for every '
    'trip, ten minutes to fit, and no contract longer than a year.'),
  (contract, 'To watch before the holidays', false, '2026-12-13',
    'Watch LinkedIn frequency this week: it has reached 6.2, and the risk of fatigue is real. '
    'Also monitor the demo form, which dropped submissions for an hour on Friday.'),
  (contract, 'Goals for the year', false, '2026-07-08',
    'The strategic goal for the year is 4,000 connected vehicles. Marketing''s target is to '
    'source 40% of the pipeline each quarter.'),
  (contract, 'Seasonality', false, '2026-11-03',
    'Three years of history show one seasonal pattern. Enquiries peak in the months of July and '
    'August, and the trend falls by about a third in the last two weeks of December.');

  insert into public.compass_feedback (contract_id, title, created_at, content) values
  (contract, 'On the fourth-quarter roadmap', '2026-11-10',
    'The current direction is right, and the pharmacy leads are the best we have had. But the '
    'roadmap says nothing about existing customers, and we want the next one to.'),
  (contract, 'On how we work', '2026-10-14',
    'Our preferred approach is a small pilot before any large commitment. Please keep the '
    'process to one round of approvals, in writing, by Thursday.'),
  (contract, 'On the brand', '2026-10-22',
    'Please follow the brand guidelines: the logo sits on navy, the colours stay cool, and the '
    'imagery shows real vans. No snowflakes and no penguins.'),
  (contract, 'On tone', '2026-10-27',
    'We prefer a plain, factual tone. Avoid the words "revolutionary" and "smart", and never use '
    'fear for patients to sell. Say "record" rather than "data".'),
  (contract, 'On the November ads', '2026-11-26',
    'The previous ad creative was too wordy, and the copy hid the offer in its last line. The '
    'carousel with the fitting steps was the one our sales team shared.'),
  (contract, 'On lead quality', '2026-12-11',
    'We are worried that too many leads are students and consultants. Our main concern is '
    'quality, so we would accept fewer leads if more of them ran a fleet.');

  insert into public.compass_research (contract_id, title, created_at, content) values
  (contract, 'Competitor pricing', '2026-11-05',
    'Two competitors shape the landscape. The largest cut its pricing to $9 a vehicle and is '
    'positioning itself as the budget choice. The other bundles sensors with its route planner.'),
  (contract, 'Competitor visuals', '2026-10-12',
    'Competitors'' creative looks alike: blue gradients, dashboards and stock lorries. None of '
    'their campaigns shows a person, so a design built around drivers would stand apart.'),
  (contract, 'Competitor advertising', '2026-11-18',
    'Competitor ads nearly all offer a free 30-day trial. Their headlines lead with savings, and '
    'the usual call to action is "Get a quote". Nobody advertises calibration.');

  insert into public.compass_post_mortems (contract_id, title, created_at, content) values
  (contract, 'Post-mortem: Summer retargeting', '2026-10-05',
$text$The campaign spent $9,200 and brought no leads. What worked: the fitting video was watched to
the end. What failed: the audience was too small, and the same people saw the banners 40 times.
The lesson is to cap frequency and to set a date for stopping before launch.$text$);

  insert into public.compass_uploads (contract_id, path, created_at, content) values
  (contract, 'customer-survey.md', '2026-09-15', convert_to(
$text$# Customer survey

Of 64 customers, 41 chose Frostline for its reports and 12 for its price. The audience responds
best to hearing from peers: two thirds spoke to another fleet before they bought.$text$, 'UTF8'));
end
$sample$;
