import re

import pytest
from playwright.sync_api import expect

from tests.local.console.actions import click, submit, view_as
from tests.local.console.looks import SCREENS, assert_legible, broken_words
from tests.support.agency import context
from tests.support.providers import Call, Turn
from tests.support.sample import SAMPLE_CAMPAIGN_ID

SAMPLE = "fictional sample"


def test_the_picker_filters_and_a_reload_keeps_the_place(page, world):
    expect(page.get_by_role("link", name=SAMPLE)).to_be_visible()
    page.get_by_label("Filter").fill("sho")
    expect(page.locator(".scopes bdi")).to_have_text(["Shop"])
    page.keyboard.press("Enter")
    expect(page).to_have_title("Search · Shop · Groundwell")
    page.reload()
    expect(page.get_by_label("Query")).to_be_focused()
    page.goto(f"{world.api.url}/console/#/project/deleted/search")
    expect(page.get_by_text("There is no such project")).to_be_visible()


def test_search_marks_words_filters_and_says_why(page, visit):
    visit("Shop", "Search")
    submit(page, "Query", "checking passwords")
    first = page.locator(".passage").first
    expect(first.locator(".place")).to_contain_text("auth/login.py")
    assert set(first.locator("mark").all_inner_texts()) >= {"check_password", "password"}
    click(first, "Why?")
    expect(first).to_contain_text("This passage is hit 1.")
    expect(first.get_by_role("img")).to_have_accessible_name(re.compile(r"keyword \d"))

    submit(page, "Path", "web/**")
    expect(page.locator(".place bdi")).to_have_text(["web/form.ts"])
    expect(page.locator("mark")).to_have_text(["showPasswordField"])
    page.set_viewport_size(SCREENS["phone"])
    page.reload()
    expect(page.get_by_label("Query")).to_have_value("checking passwords")
    expect(page.locator(".place bdi")).to_have_text(["web/form.ts"])
    expect(page.locator(".place")).to_be_in_viewport()
    page.get_by_text("Filters (1 set)").click()
    assert_legible(page.locator("main"))
    submit(page, "Expected another file?", "auth/login.py")
    expect(page.locator(".verdict")).to_contain_text("filtered out")
    submit(page, "Query", "zeppelin")
    expect(page.get_by_role("heading", name="No hits")).to_be_visible()


def test_search_marks_the_words_of_a_title(page, visit):
    visit("North Quay", "Search")
    submit(page, "Query", "gangway")
    expect(page.locator(".place mark")).to_have_text(["Gangway"])


def test_a_contracts_search_filters_by_type_and_date(page, visit):
    visit(SAMPLE, "Search")
    page.get_by_label("Source type").select_option("transcript")
    submit(page, "Query", "budget")
    expect(page.locator(".passage").first).to_be_visible()
    assert all("transcript" in text for text in page.locator(".details").all_inner_texts())
    page.get_by_label("From").fill("2099-01-01")
    expect(page.get_by_role("heading", name="No hits")).to_be_visible()
    page.get_by_label("To", exact=True).fill("2098-01-01")
    expect(page.get_by_role("alert")).to_contain_text("The From date is after the To date.")
    assert_legible(page.locator("main"))


def test_page_speaker_and_time_show_beside_a_long_title(page, visit):
    visit("South Quay", "Search")
    submit(page, "Query", "lighthouse")
    expect(page.locator(".passage", has_text=".vtt")).to_contain_text("Harbour master00:12:30")
    expect(page.locator(".passage", has_text=".pdf")).to_contain_text("page 2")
    assert_legible(page.locator(".passage"))
    click(page, ".pdf")
    expect(page.locator(".page + .line")).to_have_text(
        ["Apologies were noted.", "The lighthouse needs paint."]
    )
    expect(page.locator(".page")).to_have_text(["Page 1", "Page 2"])
    expect(page.locator("dialog mark")).to_have_text(["lighthouse"])
    assert_legible(page.get_by_role("dialog"))


def test_why_explains_the_hit_that_was_asked_about_and_a_collapsed_copy(page, visit):
    visit("South Quay", "Search")
    submit(page, "Query", "ferry timetable")
    later = page.locator(".passage", has_text="A bus meets")
    click(later, "Why?")
    expect(later.locator(".verdict")).to_contain_text(
        f"is hit {later.locator('.label').inner_text()}."
    )
    expect(later.locator("td strong")).to_contain_text(".md:5–7")
    copy = later.get_by_text("also in").inner_text().removeprefix("also in ")
    submit(page, "Expected another document?", copy)
    expect(page.locator("form .verdict")).to_contain_text("is shown under hit 1, which holds")
    assert_legible(page.locator(".aside:visible, form.card"))


def test_search_crosses_scopes_and_tables_with_where_and_row_values(page, visit, world):
    titles = page.locator(".place bdi")
    visit("All knowledge", "Search")
    submit(page, "Query", "winch")
    expect(titles).to_have_count(4)
    expect(page.locator(".passage", has_text="Slipway")).to_contain_text("ticketsin South Quay")
    expect(page.locator(".passage", has_text="Safety")).to_contain_text("public.faqs")

    page.get_by_role("combobox", name="Table").select_option("public.tickets")
    expect(titles).to_have_count(3)
    submit(page, "Where", "{fee: 1}")
    expect(page.get_by_role("alert")).to_contain_text("Where is not valid JSON.")
    submit(page, "Where", f'{{"id": {2**53 + 1}, "fee": {{"gt": 500}}}}')
    expect(titles).to_have_text(["Gangway"])
    submit(page, "Show columns", "id, ports.name")
    click(page, "status")
    values = page.locator(".values > div")
    expect(values).to_have_text([f'id"{2**53 + 1}"', 'status"open"', 'ports.name"North Quay"'])
    assert_legible(page.locator("main"))

    world.database.execute("update tickets set status = null where title = 'Gangway'")
    expect(values.nth(1)).to_have_text("statusnull")


def test_viewing_as_a_user_shows_what_the_policies_allow(page, visit, world):
    titles = page.locator(".place bdi")
    visit("All knowledge", "Search")
    submit(page, "Query", "winch")
    expect(titles).to_have_count(4)
    view_as(page, world.member, "[1]")
    expect(page.get_by_role("alert")).to_contain_text("Claims")
    expect(page.locator("datalist option")).to_have_text(["member@example.com"])
    assert_legible(page.get_by_role("dialog"))
    submit(page, "Claims", "")
    expect(titles).to_have_count(3)
    page.reload()
    expect(titles).to_have_count(3)
    assert "Slipway" not in titles.all_inner_texts()
    expect(page.locator(".identity")).to_contain_text(f"Viewing as user {world.member}")
    assert_legible(page.locator(".identity, main"))

    view_as(page, world.member, '{"app_metadata": {"port": 2}}')
    expect(titles).to_have_count(2)
    assert sorted(titles.all_inner_texts()) == ["Safety", "Slipway"]
    click(page, "View as a user")
    click(page, "View signed out")
    expect(titles).to_have_text(["Safety"])
    page.goto(f"{world.api.url}/console/#/contract/1/search?query=gangway")
    expect(page.get_by_text("This user cannot see this contract")).to_be_visible()
    click(page, "Back to the service role")
    expect(titles).to_have_text(["Gangway"])


def test_a_message_stands_between_the_neighbours_that_the_user_can_see(page, visit, world):
    visit("North Quay", "Search")
    submit(page, "Query", "dredger")
    hit = page.locator(".passage", has=page.locator("mark"))
    said = hit.locator(".neighbour p, .line")
    own = "Not until the dredger leaves."
    expect(said).to_have_text(["Is the berth free?", own, "A private aside.", "Then we wait."])
    expect(hit.locator(".byline").nth(1)).to_have_text("Clerk2026-03-02 09:02 UTC")
    assert_legible(hit)
    view_as(page, world.member)
    expect(said).to_have_text(["Is the berth free?", own, "Then we wait."])


def test_a_long_file_opens_at_the_passage_and_reads_on(page, visit):
    visit("Shop", "Search")
    submit(page, "Query", "quokka")
    click(page, "steps.py")
    source = page.get_by_role("dialog")
    expect(source.locator(".cited", has_text="quokka")).to_have_attribute("data-line", "802")
    expect(source.locator(".cited").first).to_be_in_viewport()
    expect(source.locator('[data-line="1"]')).to_have_count(0)
    click(source, "Earlier lines")
    expect(source.locator('[data-line="1"]')).to_have_text("def step_0():")


def test_hits_and_an_open_source_follow_edits_renames_and_deletes(page, visit, world):
    files = {"a.py": "wombat = 1\n", "b.py": "wombat = 2\n"}
    project = world.add_project("Edited", files)
    world.api.wait_until_idle()

    def change(statement, path):
        where = " where project_id = %s and path = %s"
        world.database.execute(statement + where, [project, path])

    page.reload()
    visit("Edited", "Search")
    submit(page, "Query", "wombat")
    click(page, "a.py")
    source = page.get_by_role("dialog")
    expect(source.locator(".cited")).to_have_text("wombat = 1")
    change("update project_files set content = 'wombat = 33', path = 'c.py'", "a.py")
    expect(source).to_contain_text("c.pyIt has changed since this passage was found.")
    expect(source.locator(".cited")).to_have_count(0)
    expect(page.locator(".passage", has_text="c.py").locator(".line")).to_have_text("wombat = 33")

    change("delete from project_files", "c.py")
    expect(source).to_contain_text("This document is gone")
    assert_legible(source)
    expect(page.locator(".place bdi")).to_have_text(["b.py"])


def test_explanations_follow_renames_and_deletes_and_keep_what_is_typed(page, visit, world):
    files = {"first.py": "numbat = numbat\n", "second.py": "numbat = 2 + other\n"}
    project = world.add_project("Explained", files)
    world.api.wait_until_idle()
    page.reload()
    visit("Explained", "Search")
    submit(page, "Query", "numbat")
    click(page.locator(".passage", has_text="second.py"), "Why?")
    submit(page, "Expected another file?", " second.py:1 ")
    box, answer = page.get_by_label("Expected another file?"), page.locator("form.card")
    expect(answer).to_contain_text("number 2 among documents")
    box.fill("half a na")

    where = " where project_id = %s and path = %s"
    world.database.execute(
        f"update project_files set path = 'new.py'{where}", [project, "first.py"]
    )
    for panel in (page.locator(".aside:visible"), answer):
        expect(panel.locator("td bdi")).to_have_text(["new.py", "second.py"])
    world.database.execute(f"delete from project_files{where}", [project, "second.py"])
    expect(answer).to_contain_text("second.py is not in this project")
    expect(box).to_have_value("half a na")
    expect(box).to_be_focused()


def test_an_untitled_row_has_one_name_everywhere(page, visit):
    visit("North Quay", "Search")
    page.get_by_role("combobox", name="Table").select_option("public.chats")
    submit(page, "Query", "dredger")
    expect(page.locator(".place").first).to_have_text("Row 2")
    submit(page, "Expected another document?", "Row 2")
    expect(page.locator("form td strong")).to_have_text("Row 2")


def test_a_cited_message_opens_with_its_author_date_and_thread(page, visit, world, openai):
    world.api.configure(**openai.settings)
    visit("North Quay", "Chat")
    submit(page, "Message", "dredger")
    expect(page.locator(".sources li")).to_have_text("1Row 2Clerk2026-03-02 09:02 UTC")
    click(page, "Source 1: Row 2")
    source = page.get_by_role("dialog")
    expect(source.locator(".neighbour p, .line")).to_have_text(
        ["Is the berth free?", "Not until the dredger leaves.", "A private aside.", "Then we wait."]
    )
    expect(source.locator(".byline").nth(1)).to_have_text("Clerk2026-03-02 09:02 UTC")
    assert_legible(source)


def test_messages_name_the_forms_fields_and_not_the_apis(page, visit):
    visit("Shop", "Search")
    submit(page, "Query", "password")
    submit(page, "Path", "web/**")
    submit(page, "Expected another file?", "auth/login.py")
    expect(page.locator(".verdict")).to_contain_text("- Path is web/**, but")
    submit(page, "Show columns", "absent")
    expect(page.get_by_role("alert")).to_contain_text("which Show columns names")
    submit(page, "Where", "[1]")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("^Where: "))
    expect(page.get_by_role("alert")).not_to_contain_text("projectId")


def test_a_phone_breaks_no_word_of_a_path_or_a_table(page, visit):
    visit("Shop", "Search")
    submit(page, "Query", "password")
    click(page.locator(".passage").last, "Why?")
    expect(page.locator(".aside td bdi").first).to_be_visible()
    page.set_viewport_size(SCREENS["phone"])
    assert broken_words(page.locator(".place, td")) == []


def test_recipes_offers_only_those_that_fit_and_a_reload_keeps_the_choice(page, visit):
    for scope in ("All knowledge", "North Quay"):
        visit(scope, "Recipes")
        expect(page.get_by_role("heading", name="No recipe is for this")).to_be_visible()
        page.locator(".switch").click()
    visit(SAMPLE, "Recipes")
    page.get_by_role("combobox", name="Recipe").select_option("creative-brief")
    page.get_by_label("campaignId").select_option(SAMPLE_CAMPAIGN_ID)
    submit(page, "Budget in tokens", "3000")
    page.reload()
    expect(page.get_by_label("campaignId")).to_have_value(SAMPLE_CAMPAIGN_ID)
    expect(page.get_by_role("heading", name="of 3,000 tokens")).to_be_visible()


def test_the_index_is_live_gives_reasons_and_retries(page, visit, world):
    project = world.add_project("Live", {})
    page.reload()
    visit("Live", "Index")
    expect(page.get_by_text("This project has no files")).to_be_visible()

    world.add_file(project, "blank.py", "")
    expect(page.get_by_role("row", name="blank.py")).to_contain_text("skippedIt is empty.")
    expect(page.get_by_role("button", name="Retry")).to_be_disabled()

    world.add_file(project, "mended.py", "x = 1\n")
    world.api.wait_until_idle()
    world.database.execute(
        "update groundwell.documents set state = 'failed', reason = 'The worker stopped.'"
        " where title = 'mended.py'"
    )
    expect(page.get_by_role("row", name="mended.py")).to_contain_text("The worker stopped.")
    expect(page.locator(".health")).to_have_text("1 failed")
    click(page, "Retry")
    expect(page.locator(".health")).to_have_text("Fresh")
    expect(page.locator(".counts dd")).to_have_text(["1", "0", "1", "0"])
    expect(page.get_by_text("Queued")).to_have_count(0)

    world.database.execute("delete from projects where id = %s", [project])
    expect(page.get_by_text("There is no such project")).to_be_visible()
    expect(page.locator(".health")).to_have_count(0)


def test_the_blueprint_follows_its_budget_and_recovers_from_an_error(page, visit, world):
    visit("Shop", "Blueprint")
    expect(page.locator(".prose")).to_contain_text("check_password")
    expect(page.locator(".prose h2").first).to_have_text("Overview")
    world.api.stop_functions()
    try:
        page.get_by_label("Budget").select_option("1000")
        expect(page.get_by_role("alert")).to_contain_text("The functions are stopped.")
    finally:
        world.api.resume_functions()
    click(page, "Try again")
    expect(page.get_by_text("of 1,000 tokens")).to_be_visible()


def test_the_blueprint_lists_all_that_it_left_out(page, visit, world):
    routes = "".join(f"@app.get('/{n}')\ndef show_{n}(): ...\n" for n in range(20))
    world.add_project("Wide", {f"part_{n}/routes_{n}.py": routes for n in range(40)})
    world.api.wait_until_idle()
    page.reload()
    visit("Wide", "Blueprint")
    page.get_by_label("Budget").select_option("1000")
    expect(page.locator(".title")).to_contain_text("of 1,000 tokensLeft out")
    assert_legible(page.locator(".card"))


def test_chat_without_a_key_shows_passages_and_what_to_set(page, visit):
    visit("Shop", "Chat")
    submit(page, "Message", "How is a password checked?")
    expect(page.get_by_text("GROUNDWELL_GEMINI_API_KEY")).to_be_in_viewport()
    expect(page.locator(".passage").first).to_contain_text("check_password")


def test_chat_shows_tools_and_citations_and_remembers(page, visit, world, openai):
    world.api.configure(**openai.settings)
    answer = "It is **hashed** [1], as `rows[1]` shows [99].\n\n- one\n  - two\n\n```\nx[1]\n```"
    openai.say(Call("find_references", {"name": "hash_secret"}), answer, "Yes.")
    hold = openai.hold()
    visit("Shop", "Chat")
    submit(page, "Message", "check_password")
    expect(page.locator(".loading")).to_contain_text("Reading")
    hold.release()
    expect(page.locator(".answer")).to_contain_text("1 invented citation removed")
    expect(page.locator(".tools li")).to_have_text('find_references"hash_secret"finished')
    expect(page.locator(".prose strong, .prose li li, .prose pre")).to_have_text(
        ["hashed", "two", "x[1]"]
    )
    page.locator(".prose").get_by_role("button", name="Source 1: auth/login.py").click()
    expect(page.locator(".cited", has_text="def check_password")).to_be_in_viewport()

    page.keyboard.press("Escape")
    submit(page, "Message", "Always?")
    expect(page.locator(".prose").nth(1)).to_have_text("Yes.")
    assert "It is **hashed**" in openai.chats[-1].text


def test_chat_streams_stops_the_spending_and_retries_a_failure(page, visit, world, openai):
    world.api.configure(**openai.settings)
    openai.say(Turn("On and on. ", endless=True), Turn(ending="blocked"), "Mended.")
    visit("Shop", "Chat")
    submit(page, "Message", "password")
    expect(page.locator(".prose")).to_contain_text("On and on. On and on.")
    click(page, "Stop")
    expect(page.get_by_text("Stopped.")).to_be_visible()
    assert openai.hung_up.wait(30)

    submit(page, "Message", "password again")
    click(page.get_by_role("alert"), "Try again")
    expect(page.locator(".prose").last).to_have_text("Mended.")
    expect(page.locator(".question")).to_have_count(2)


def test_a_double_click_sends_once_and_the_answer_is_formatted(page, visit, world, openai):
    world.api.configure(**openai.settings)
    openai.say("*So* and _so_, ***very*** a*b*c snake_case_name\n> Said **twice**\n---\nDone.")
    hold = openai.hold()
    visit("Shop", "Chat")
    page.get_by_label("Message").fill("password")
    page.get_by_role("button", name="Send").dblclick()
    expect(page.locator(".loading")).to_contain_text("Reading")
    hold.release()
    expect(page.locator(".prose > hr + p")).to_have_text("Done.")
    expect(page.locator(".prose em")).to_have_text(["So", "so", "very"])
    expect(page.locator(".prose p").first).to_have_text("So and so, very a*b*c snake_case_name")
    expect(page.locator("blockquote")).to_have_text("Said twice")
    expect(page.locator(".question")).to_have_count(1)
    assert_legible(page.locator("main"))


def test_an_agent_answers_with_its_instructions_filter_and_recipe(page, visit, world, openai):
    world.api.configure(**openai.settings)
    world.database.execute(
        """select groundwell.define_agent('repairs', 'Answer as a shipwright.',
          '{"sources": ["public.tickets"], "where": {"fee": {"lt": 100}}}');
        select groundwell.define_agent('briefs', recipe => 'creative-brief')"""
    )
    openai.say("The crane [1].", "Briefed.")
    visit("All knowledge", "Chat")
    page.get_by_label("Agent").select_option("repairs")
    expect(page.locator(".values")).to_contain_text("Answer as a shipwright.")
    submit(page, "Message", "winch")
    expect(page.locator(".sources bdi")).to_have_text(["Crane"])
    assert "shipwright" in openai.chats[-1].text
    assert "gangway" not in openai.chats[-1].text
    assert_legible(page.locator("main"))

    page.locator(".switch").click()
    visit(SAMPLE, "Chat")
    page.get_by_label("Agent").select_option("briefs")
    page.get_by_label("campaignId").select_option(SAMPLE_CAMPAIGN_ID)
    submit(page, "Message", "What is the plan?")
    expect(page.locator(".prose")).to_have_text("Briefed.")


def test_a_recipe_takes_parameters_and_shows_where_the_budget_went(page, visit, world):
    visit(SAMPLE, "Recipes")
    expect(page.locator(".spending")).to_contain_text("budgetAllocation")
    page.get_by_role("combobox", name="Recipe").select_option("ad-copy")
    expect(page.get_by_text("This recipe needs parameters")).to_be_visible()
    campaign = world.database.value(
        "select name from compass_campaigns where id = %s", [SAMPLE_CAMPAIGN_ID]
    )
    page.get_by_label("campaignId").select_option(label=campaign)
    page.get_by_label("platform").fill("LinkedIn")
    page.get_by_label("Budget in tokens").fill("2000")
    submit(page, "campaignInput", "{oops")
    expect(page.get_by_role("alert")).to_contain_text("campaignInput is not valid JSON.")
    submit(page, "campaignInput", '{"offer": "checklist", "variants": 3}')

    manifest = context(world.api, "ad-copy", budget=2000)["manifest"]
    bar = page.get_by_role("img", name=f"{manifest['tokens']:,} of 2,000 tokens")
    [brief] = [entry["tokens"] for entry in manifest["included"] if "Brief" in entry["name"]]
    width = bar.get_by_title(f"creativeBrief: {brief}").bounding_box()["width"]
    assert abs(width / bar.bounding_box()["width"] - brief / 2000) < 0.01
    page.get_by_text(f"{len(manifest['dropped'])} cuts").click()
    expect(page.get_by_role("row").nth(1)).to_contain_text(manifest["dropped"][0]["reason"])
    page.locator(".passage .place").first.click()
    expect(page.locator(".cited").first).to_be_visible()

    page.keyboard.press("Escape")
    page.get_by_label("Format").select_option("markdown")
    tokens = context(world.api, "ad-copy", budget=2000, format="markdown")["manifest"]["tokens"]
    assert tokens != manifest["tokens"]
    expect(page.get_by_role("heading", name=f"{tokens:,} of 2,000 tokens")).to_be_visible()
    assert_legible(page.locator(".padded, .passage"))
    page.get_by_label("campaignId").select_option(label="Another value…")
    expect(page.get_by_role("textbox", name="campaignId")).to_be_focused()


def test_a_recipes_large_key_is_not_rounded(page, visit, world):
    world.database.execute(
        """create function echo(p_scope uuid, p_key bigint) returns jsonb
        language sql stable return jsonb_build_object('key', p_key::text);
        select groundwell.define_recipe('z-echo', records => 'public.echo')"""
    )
    visit(SAMPLE, "Recipes")
    page.get_by_role("combobox", name="Recipe").select_option("z-echo")
    page.get_by_placeholder("bigint").fill(str(2**53 + 1))
    page.get_by_role("button", name="Assemble").click()

    expect(page.locator("details pre")).to_contain_text(str(2**53 + 1))


def test_a_markdown_table_keeps_its_cells(page):
    draw = "async (text) => (await import('./markdown.js')).markdown(text).innerHTML"

    assert page.evaluate(draw, "| a | b |\n| --- | --- |\n| `c` | d \\| e |") == (
        '<div class="table"><table><thead><tr><th>a</th><th>b</th></tr></thead>'
        '<tbody><tr><td data-column="a"><code>c</code></td><td data-column="b">d | e</td></tr>'
        "</tbody></table></div>"
    )


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("__init__.py, ~5-~9, 2*3*4 & \\*", "<p>__init__.py, ~5-~9, 2*3*4 &amp; *</p>"),
        (
            "**`a<b` [1]** ~~old~~",
            "<p><strong><code>a&lt;b</code> <i>1</i></strong> <del>old</del></p>",
        ),
        ("[1]: see [2](x) [9]", "<p><i>1</i>: see <i>2</i>(x) [9]</p>"),
        ("<div>\n[1] <http://a.test>", "<p>&lt;div&gt;\n<i>1</i> &lt;http://a.test&gt;</p>"),
        ("3. a\n   ```\n   b[1]\n   ```", '<ol start="3"><li>a<pre>b[1]</pre></li></ol>'),
        ("- [x] done", "<ul><li>[x] done</li></ul>"),
        ("# Top\n```py\nunfinished", "<h2>Top</h2><pre>unfinished</pre>"),
    ],
)
def test_markdown_keeps_code_and_citations_and_makes_no_link(page, text, html):
    draw = """async (text) => {
      const [{ markdown }, { h }] = [await import('./markdown.js'), await import('./dom.js')];
      return markdown(text, (mark) => mark < 9 && h('i', mark)).innerHTML;
    }"""
    assert page.evaluate(draw, text) == html


def test_html_in_names_files_and_answers_stays_text(page, visit, world, openai):
    name, text = world.html_name, world.html_text
    world.add_project(f"Odd {name}", {name: text, f"{name}.py": "x = 1\n", f"b{name}": ""})
    world.api.wait_until_idle()
    world.api.configure(**openai.settings)
    leak = "![a](http://outside.test/a.png) [b](javascript:alert(4))"
    openai.say(Call("read_source", {"file_path": name}), f"{text} {leak} [1]")

    def shows(place, literal):
        expect(page.locator(place).first).to_contain_text(literal)
        expect(
            page.locator("body script, img[src=x], .prose :is(a, b, img), .line b")
        ).to_have_count(0)

    page.reload()
    visit(f"Odd {name}", "Search")
    shows(".switch", name)
    submit(page, "Query", "aardvark <script>")
    shows(".passage .place", name)
    shows(".passage .lines", text)
    click(page, "Why?")
    shows(".aside", name)
    click(page, name)
    shows("dialog h2", name)
    shows("dialog .cited", text)
    click(page, "Close")
    page.get_by_role("link", name="Index").click()
    shows("table", name)
    page.get_by_role("link", name="Blueprint").click()
    shows(".prose", name)
    page.get_by_role("link", name="Chat").click()
    submit(page, "Message", text)
    shows(".sources", name)
    shows(".question", text)
    shows(".tools", f'{name}"finished')
    shows(".prose", f"{text} {leak}")


def test_the_keyboard_alone_reaches_a_source_and_comes_back(page):
    def tab_to(target, key="Tab"):
        expect(target).to_be_visible()
        for _ in range(30):
            page.keyboard.press(key)
            if target.evaluate("element => element.matches(':focus-visible')"):
                return page.keyboard.press("Enter")
        raise AssertionError(f"{key} never reached {target}")

    tab_to(page.get_by_role("link", name="Shop"))
    expect(page.get_by_label("Query")).to_be_focused()
    page.keyboard.type("scrypt\n")
    hit = page.get_by_role("button", name="auth/hashing.py")
    tab_to(hit)
    expect(page.locator(".cited").first).to_be_visible()
    page.keyboard.press("Escape")
    expect(hit).to_be_focused()
    page.keyboard.press("/")
    expect(page.get_by_label("Query")).to_be_focused()
    tab_to(page.get_by_role("link", name="Chat"), "Shift+Tab")
    expect(page.get_by_label("Message")).to_be_focused()


def test_the_theme_follows_the_system_until_it_is_switched(page):
    light, dark = "rgb(251, 251, 250)", "rgb(15, 18, 20)"
    expect(page.locator("html")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("background-color", dark)
    click(page, "Switch theme")
    page.reload()
    expect(page.locator("html")).to_have_css("background-color", light)
