"""What a real Chromium draws, from a real server."""

import csv
import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from kibun.dashboard.server import serving
from kibun.insight.alerts import replay
from kibun.insight.palette import COLOURS, VOLUME_COLOUR
from kibun.settings import Settings, load_settings
from kibun.store.corrections import list_corrections
from kibun.store.database import open_database
from kibun.store.topics import find_topic
from tests.insight.traffic import add_topic, pile_on, talk, write
from tests.services.server import free_port

PATIENCE_MS = 120_000
MARKUP = "=**bold** ![i](/beacon.png) <img src=/beacon.png><b>b</b> $x^2$ :red[r] :smile:"

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    offline = [
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=offline)


@contextmanager
def browsing(browser, settings):
    # The browser's zone differs from the configured one, which the pages must use.
    options = {"locale": "en-US", "timezone_id": "America/Los_Angeles", "viewport": {"width": 1280, "height": 900}}
    with serving(settings), browser.new_context(base_url=f"http://127.0.0.1:{settings.port}", **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return Settings.model_construct(home=tmp_path_factory.mktemp("home"), port=free_port())


@pytest.fixture(scope="module")
def database(settings):
    with open_database(settings) as opened:
        write(opened, [*pile_on(), *talk(96, 1, 1, text=MARKUP, author=MARKUP)])
        add_topic(opened, MARKUP, "珈琲")
        replay(opened)
        yield opened


@pytest.fixture(scope="module")
def page(browser, settings, database):
    with browsing(browser, settings) as page:
        page.goto("/")
        yield page


def go_to(page, name):
    page.get_by_test_id("stTopNavLink").filter(has_text=name).first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def test_markdown_html_and_maths_stay_text_in_posts_and_topic_names(page):
    for name, part in ("Now", ".k-text"), ("Topics", ".k-heading h3"), ("Alerts", ".k-alert h3"), ("Posts", ".k-text"):
        go_to(page, name)
        expect(page.locator(part).filter(has_text=MARKUP).first).to_be_visible()
        expect(page.locator("img[src*=beacon], .katex, .k-text *")).to_have_count(0)
    fetched = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert [url for url in fetched if "beacon" in url or not url.startswith("http://127.0.0.1")] == []


def test_a_topic_is_added_with_its_past(page, database):
    go_to(page, "Topics")
    page.get_by_text("Add or edit", exact=True).click()
    page.get_by_label("Name", exact=True).fill("balance")
    page.get_by_label("Query", exact=True).fill("残高")
    page.get_by_role("button", name="Add topic").click()
    expect(page.get_by_text("Saved balance. Posts so far: 120.")).to_be_visible()
    assert find_topic(database, "balance").filled


def test_an_alert_opens_on_its_words_and_its_report_downloads(page):
    go_to(page, "Alerts")
    card = page.get_by_test_id("stVerticalBlock").filter(has_text="Anger rose: All posts").last
    expect(card).to_contain_text("残高")
    card.get_by_role("link", name="See why").click()
    expect(page.locator(".k-words .k-chip").first).to_contain_text(re.compile("残高|消える"))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download report").click()
    assert "残高" in download.value.path().read_text("utf-8")


def test_dragging_across_a_chart_explains_that_span(page):
    go_to(page, "Topics")
    expect(page.get_by_text("All eight emotions")).to_be_visible()
    chart = page.get_by_test_id("stVegaLiteChart").first
    expect(chart.locator(".mark-line path").first).to_be_attached()
    box = chart.bounding_box()
    page.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.4 * box["width"], box["y"] + 60, steps=3)
    page.mouse.up()
    # A fifth of four days, at ten posts an hour.
    expect(page.locator(".k-figures")).to_contain_text(re.compile(r"of [12]\d\d in the span"))
    page.get_by_role("dialog").get_by_role("button", name="Close").click()


def test_a_post_is_corrected(page, database):
    go_to(page, "Posts")
    page.get_by_role("button", name="Correct").first.click()
    dialog = page.get_by_role("dialog")
    dialog.locator("[class*=st-key-label-fear]").get_by_text("3", exact=True).click()
    dialog.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="Corrected")).to_be_visible()
    (correction,) = list_corrections(database)
    assert (correction.text, correction.labels["fear"], correction.labels["joy"]) == (MARKUP, 3, 0)


def test_a_search_downloads_as_a_csv_that_a_spreadsheet_will_not_evaluate(page):
    go_to(page, "Posts")
    page.get_by_label("Search", exact=True).fill("bold")
    page.keyboard.press("Enter")
    expect(page.locator(".k-post")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [f"'{MARKUP}"]


def test_an_imported_hour_of_live_chat_is_drawn_with_no_clicking(browser, corpora, kibun):
    with browsing(browser, load_settings(port=free_port())) as page:
        page.goto("/")
        expect(page.get_by_text("No posts yet")).to_be_visible()
        kibun("import", corpora / "posts" / "live-chat.tsv")
        expect(page.get_by_text("14,073 posts, by the minute · 2021-09-30 12:52 to 13:52 (Asia/Tokyo)")).to_be_visible()
        for colour in COLOURS.values():
            line = page.locator(f".mark-line path[stroke='{colour}']")
            expect(line).to_have_attribute("d", re.compile("^M[^L]+(L[^L]+){59}$"))
        volume = page.get_by_test_id("stVegaLiteChart").last
        expect(volume.locator(f"path[fill='{VOLUME_COLOUR}']")).to_have_count(60)
        expect(volume).to_contain_text("13:30")
