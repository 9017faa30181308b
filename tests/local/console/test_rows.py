"""The Rows view, over a fictional chandlery."""

import pytest
from playwright.sync_api import expect

from tests.local.console.actions import click, submit, view_as
from tests.local.console.looks import assert_legible

STOCK = """
create table stock (
  id int primary key, name text, about text, aisle text, price numeric, tags text[], extra jsonb);
insert into stock
select n, 'Shackle ' || n, 'A galvanised fitting.', case when n % 3 = 0 then 'deck' else 'rig' end,
  n * 1.5, case when n <= 2 then '{sale,new}' else '{new}' end::text[], '["steel"]'
from generate_series(1, 12) n;
insert into stock values
  (13, '🪢 Mooring <b>rope</b>', 'Ties to a shackle.', '<i>', 99, '{}', '"hemp"');
alter table stock enable row level security;
create policy deck on stock using (aisle = 'deck');
grant select on stock to service_role, authenticated;
select groundwell.watch('stock', content_column => 'about', title_column => 'name');
"""


@pytest.fixture(scope="module", autouse=True)
def stock(shared_world):
    shared_world.database.execute(STOCK)
    shared_world.api.wait_until_idle()
    yield
    shared_world.database.execute("select groundwell.unwatch('stock'); drop table stock")


@pytest.fixture
def total(page, visit):
    visit("All knowledge", "Rows")
    page.get_by_role("combobox", name="Table").select_option("public.stock")
    total = page.locator("p.muted[role=status]")
    expect(total).to_have_text("1–10 of 13 rows")
    return total


def facet(page, column):
    return page.get_by_role("region", name=column)


def test_rows_are_marked_and_counted_while_a_word_is_typed(page, total):
    page.get_by_label("Query").press_sequentially("rope shack")
    expect(total).to_have_text("1 row")
    expect(page.locator(".place")).to_have_text("🪢 Mooring <b>rope</b>")
    expect(page.locator(".place mark")).to_have_text(["rope"])
    expect(page.locator(".snippet mark")).to_have_text(["shackle"])
    expect(page.get_by_label("Query")).to_be_focused()
    click(page, "Mooring")
    expect(page.locator("dialog .line")).to_have_text("Ties to a shackle.")
    page.keyboard.press("Escape")
    submit(page, "Query", "zeppelin")
    expect(page.get_by_role("heading", name="No rows")).to_be_visible()


def test_sorting_and_paging_survive_a_reload(page, total):
    titles = page.locator(".place bdi")
    page.get_by_label("Sort by").select_option("price")
    page.get_by_label("Order").select_option("Descending")
    expect(titles.nth(1)).to_have_text("Shackle 12")
    expect(page.locator(".passage .values").first).to_have_text("price99")
    click(page, "Next")
    page.reload()
    expect(titles).to_have_text(["Shackle 3", "Shackle 2", "Shackle 1"])
    expect(total).to_have_text("11–13 of 13 rows")
    expect(page.get_by_role("button", name="Next")).to_have_count(0)
    submit(page, "Query", "galvanised")
    expect(total).to_have_text("1–10 of 12 rows")


def test_a_facet_counts_adds_up_and_filters(page, total):
    submit(page, "Facets", "aisle, tags, extra")
    page.get_by_role("group").get_by_role("button", name="price").click()
    expect(facet(page, "aisle").get_by_role("button")).to_have_text(["rig8", "deck4", "<i>1"])
    expect(facet(page, "price")).to_contain_text("min1.5max99sum216")
    expect(facet(page, "price")).to_contain_text("and 3 other values")
    assert_legible(page.locator("main"))

    for column, value, rows in (("extra", "hemp", "1 row"), ("extra", "steel", "1–10 of 12 rows")):
        click(facet(page, column), value)
        expect(total).to_have_text(rows)
        facet(page, column).get_by_role("button", pressed=True).click()
        expect(total).to_have_text("1–10 of 13 rows")
    click(facet(page, "aisle"), "rig")
    expect(total).to_have_text("8 rows")
    click(facet(page, "tags"), "sale")
    expect(total).to_have_text("2 rows")
    expect(page.get_by_label("Where")).to_have_value('{"aisle":"rig","tags":"sale"}')

    submit(page, "Facets", "absent")
    expect(page.get_by_role("alert")).to_contain_text("which Facets names")


def test_totals_follow_the_policies_and_the_database(page, total, world):
    submit(page, "Facets", "aisle")
    view_as(page, world.member)
    expect(total).to_have_text("4 rows")
    expect(facet(page, "aisle").get_by_role("button")).to_have_text(["deck4"])
    world.database.execute("insert into stock (id, about, aisle) values (14, 'A cleat.', 'deck')")
    try:
        expect(total).to_have_text("5 rows")
    finally:
        world.database.execute("delete from stock where id = 14")


def test_a_scope_lists_only_its_own_rows(page, visit):
    visit("North Quay", "Rows")
    submit(page, "Query", "winch")
    expect(page.locator(".place bdi")).to_have_count(2)
