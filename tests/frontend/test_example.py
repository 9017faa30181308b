"""`scripts/example`, with InstantSearch's own widgets in Chromium."""

import os
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from groundwell.resources import resource_path
from tests.local.console.looks import SCREENS, assert_legible
from tests.support.browser import browser as browser
from tests.support.providers import FakeOpenAI


@pytest.fixture(scope="module")
def chat():
    with FakeOpenAI() as chat:
        yield chat


@pytest.fixture(scope="module")
def address(chat):
    if not shutil.which("npm"):
        pytest.skip("npm is not on PATH")
    settings = {f"GROUNDWELL_{name.upper()}": str(value) for name, value in chat.settings.items()}
    command = [resource_path("scripts", "example")]
    with subprocess.Popen(
        command, env=os.environ | settings, stdout=subprocess.PIPE, text=True
    ) as example:
        try:
            yield next(
                found[0] for line in example.stdout if (found := re.search(r"http\S+", line))
            )
        finally:
            example.terminate()
    assert example.returncode == 0


@pytest.fixture
def page(browser, address):
    page, faults = browser.new_page(viewport=SCREENS["desktop"]), []
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(address)
    expect(page.locator(".ais-Stats-text")).to_have_text("49 found")
    yield page
    page.close()
    assert faults == []


def search(page, query):
    page.get_by_placeholder("Search the shop").fill(query)


def titles(page):
    return page.locator(".ais-Hits-item .ais-Highlight")


def facet(page, place):
    return page.locator(".ais-RefinementList").nth(place).locator("label")


def test_the_widgets_filter_sort_and_page(page):
    page.locator(".ais-SortBy-select").select_option("Lowest price")
    expect(titles(page).first).to_have_text("Pine stool")
    page.get_by_role("link", name="Page 2").click()
    expect(titles(page).first).to_have_text("Ash shoe rack")

    facet(page, 0).filter(has_text="Lighting").click()
    expect(page.locator(".ais-Stats-text")).to_have_text("8 found")
    facet(page, 0).filter(has_text="Storage").click()
    expect(page.locator(".ais-Stats-text")).to_have_text("20 found")
    expect(facet(page, 0).filter(has_text="Seating")).to_have_text("Seating16")

    page.get_by_placeholder("Find a material").fill("lin")
    expect(facet(page, 1)).to_have_text(["Linen4"])
    expect(facet(page, 1).locator("mark")).to_have_text("Lin")
    facet(page, 1).click()
    expect(page.locator(".ais-Stats-text")).to_have_text("4 found")
    expect(page.locator(".ais-RangeInput-input--max")).to_have_attribute("placeholder", "196")
    page.locator(".ais-RangeInput-input--min").fill("130")
    page.get_by_role("button", name="Go").click()
    expect(titles(page)).to_have_text(["Oak floor lamp", "Walnut floor lamp"])

    search(page, "wallnut dimm")
    expect(titles(page)).to_have_text(["Walnut floor lamp"])
    expect(page.locator(".ais-Hits-item mark")).to_have_text(["Walnut", "dimmer", "walnut"])


def test_each_user_gets_their_own_rows_and_counts(page):
    for user, own in {"Customer 1": "Oak window seat", "Customer 2": "Cherry piano stool"}.items():
        page.get_by_label("User").select_option(user)
        expect(page.locator(".ais-Stats-text")).to_have_text("49 found")
        search(page, "made to measure")
        expect(titles(page)).to_have_text([own])
    expect(facet(page, 1)).to_have_text(["Cherry1", "Leather1"])
    page.get_by_label("User").select_option("Signed out")
    expect(page.locator(".ais-Stats-text")).to_have_text("48 found")
    expect(facet(page, 0)).to_have_text(["Seating16", "Storage12", "Tables12", "Lighting8"])


def test_a_failure_shows_its_hint_in_place_of_the_old_results(page, tmp_path):
    page.route("**/match_rows", lambda route: route.abort())
    search(page, "wardrobe")
    expect(page.get_by_role("alert")).to_contain_text("Check your connection")
    expect(titles(page).first).to_be_hidden()
    page.screenshot(path=tmp_path / "failure.png")
    page.unroute("**/match_rows")
    page.get_by_role("button", name="Go back").click()
    expect(titles(page).first).to_be_visible()
    expect(page.get_by_placeholder("Search the shop")).to_have_value("")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_results_and_an_answer_are_legible(page, chat, tmp_path):
    chat.say("Refunds reach your card within five days [1].")
    search(page, "oak seat")
    page.get_by_label("Question").fill("When do refunds arrive?")
    page.keyboard.press("Enter")
    expect(page.get_by_text("[1] Refunds")).to_be_visible()
    expect(titles(page).first).to_have_text("Oak window seat")
    page.screenshot(path=tmp_path / "desktop.png")
    assert_legible(page.locator(".ais-Hits, .ais-RefinementList-list, article"))


def test_nothing_overflows_sideways_on_a_phone(page, chat, tmp_path):
    address = f"https://example.com/{'refunds' * 12}"
    chat.say(f"See {address} [1].\n\n```\ncurl {address}\n```")
    page.set_viewport_size(SCREENS["phone"])
    page.reload()
    expect(titles(page)).to_have_count(6)
    page.get_by_text("Filters").click()
    page.get_by_label("Question").fill(f"When do refunds arrive? {address}")
    page.keyboard.press("Enter")
    page.get_by_text("[1] Refunds").click()
    page.screenshot(path=tmp_path / "phone.png", full_page=True)
    # Not all of `main`: Stats has a text for screen readers, which is clipped on purpose.
    assert_legible(page.locator("h1, details, .ais-Hits, .ais-Pagination, article, form"))


def test_a_failed_answer_shows_its_hint(page):
    page.route("**/agent-handler*", lambda route: route.abort())
    page.get_by_label("Question").fill("When do refunds arrive?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Check the functions' URL")
