"""The status page, live and as a replay report, in headless Chromium."""

import json
import os
import shutil
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1400,1000",
]
RECALL = "#headline [data-figure=recall] .value"
PRECISION = "#headline [data-figure=precision] .value"
SLIDER_RECALL = "#threshold-figures [data-figure=recall] .value"
HTML_MODEL = "<b class=injected>a&amp;b</b>"
HTML_SEGMENT = "</script><i class=injected>DE</i>"


def examples(model="fraud", country="DE", **fields):
    """100 positives and 200 negatives: recall is 80% and precision 66.7% at the default threshold."""
    groups = [(50, 0.9, 1), (30, 0.7, 1), (20, 0.3, 1), (40, 0.6, 0), (160, 0.1, 0)]
    rows = [(score, actual) for size, score, actual in groups for _ in range(size)]
    # A stride coprime to 300 mixes the groups, so that the run of misses is no drop in recall.
    mixed = [rows[index * 71 % len(rows)] for index in range(len(rows))]
    return [
        {"model": model, "id": f"tx-{index}", "score": score, "actual": actual, "segments": {"country": country},
         **fields}
        for index, (score, actual) in enumerate(mixed)
    ]


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, url):
        self.driver.get(url)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def wait_for(self, selector, text):
        wait = WebDriverWait(self.driver, 20, 0.1, ignored_exceptions=[StaleElementReferenceException])
        wait.until(lambda _: any(text in node.text for node in self.all(selector)), f"no {text!r} in {selector}")

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]

    def requests(self):
        """The URLs asked for since the last call, less those that the browser answers itself."""
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
        return [url for url in urls if urlsplit(url).scheme not in ("data", "chrome")]


@pytest.fixture(scope="module")
def driver():
    chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and chromedriver, "install the packages chromium and chromium-driver"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in CHROMIUM_FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    browser = webdriver.Chrome(service=Service(chromedriver), options=options)
    yield browser
    browser.quit()


@pytest.fixture
def page(driver):
    page = Page(driver)
    # The last test's page is still polling a daemon that has gone: leave it, and drop what it logged.
    page.open("about:blank")
    page.errors()
    page.requests()
    return page


def test_empty_page_shows_how_to_send_and_fills_by_itself(serve, page):
    daemon = serve()
    page.open(daemon.url)
    page.wait_for("#empty", "No data yet")
    page.wait_for("#empty pre", f"curl '{daemon.url.rstrip('/')}/api/v1/events'")

    daemon.post(examples())
    page.wait_for(RECALL, "80.0%")
    assert not page.one("#empty").is_displayed()
    assert page.errors() == []


def test_single_model_shows_its_figures_and_asks_only_the_daemon(serve, page):
    daemon = serve()
    daemon.post(examples())
    page.open(daemon.url)
    page.wait_for(RECALL, "80.0%")
    page.wait_for("#headline [data-figure=recall]", "71.1% to 86.7%")
    page.wait_for(PRECISION, "66.7%")
    page.wait_for("#segments", "country = DE")
    page.wait_for("#missed", "tx-")
    assert [cell.text for cell in page.all("#confusion td b")] == ["160", "40", "20", "80"]
    for chart in ("timeline", "roc", "pr", "scores", "calibration"):
        assert page.one(f"#{chart}-chart").is_displayed()
        assert page.driver.execute_script("return Chart.getChart(arguments[0]).data.datasets[0].data.length",
                                          f"{chart}-chart")
    assert page.errors() == []
    assert {urlsplit(url).netloc for url in page.requests()} == {urlsplit(daemon.url).netloc}


def test_slider_changes_recall_and_outlasts_a_refresh(serve, page):
    daemon = serve()
    daemon.post(examples())
    page.open(daemon.url)
    page.wait_for(SLIDER_RECALL, "80.0%")
    page.one("#threshold").send_keys(Keys.HOME)
    page.wait_for(SLIDER_RECALL, "100.0%")

    daemon.post([{"model": "fraud", "score": 0.9, "actual": 1}] * 100)
    page.wait_for(RECALL, "90.0%")
    assert page.one(SLIDER_RECALL).text == "100.0%"
    page.one("#threshold-reset").click()
    page.wait_for(SLIDER_RECALL, "90.0%")
    assert page.errors() == []


def test_version_and_window_are_kept_in_the_address(serve, page):
    daemon = serve()
    daemon.post(examples(version="v1") + [{"model": "fraud", "version": "v2", "score": 0.9, "actual": 1}])
    page.open(daemon.url + "#" + urlencode({"model": "fraud", "version": "v1", "window": "24h"}))
    page.wait_for(RECALL, "80.0%")
    page.driver.find_element(By.LINK_TEXT, "v2").click()
    page.wait_for(RECALL, "100.0%")
    assert parse_qs(urlsplit(page.driver.current_url).fragment) == {
        "model": ["fraud"], "version": ["v2"], "window": ["24h"]}

    page.driver.refresh()
    page.wait_for(RECALL, "100.0%")
    assert page.one("#windows [aria-current]").text == "24h"
    assert page.errors() == []


def test_names_with_html_stay_text(serve, page):
    daemon = serve()
    daemon.post(examples(HTML_MODEL, HTML_SEGMENT) + examples("plain"))
    page.open(daemon.url)
    page.wait_for("#model-list", HTML_MODEL)
    assert page.all(".injected") == []

    page.one("#filter").send_keys("injected")
    [card] = page.all(".model-card")
    card.click()
    page.wait_for("#model-name", HTML_MODEL)
    page.wait_for("#segments", HTML_SEGMENT)
    assert page.all(".injected") == []
    assert page.errors() == []


def test_lost_connection_is_said_and_the_figures_stay(serve, page):
    daemon = serve()
    daemon.post(examples())
    page.open(daemon.url)
    page.wait_for(RECALL, "80.0%")
    page.driver.set_network_conditions(offline=True, latency=0, throughput=0)
    try:
        page.wait_for("#unreachable", "recalld is unreachable")
        assert page.one(RECALL).text == "80.0%"
    finally:
        page.driver.delete_network_conditions()
    page.wait_for("#connection", "Live")
    assert not page.one("#unreachable").is_displayed()


def test_a_daemon_that_cannot_count_says_so(faulty, page):
    daemon, faults = faulty()
    page.open(daemon.url)
    page.wait_for("#connection", "Live")
    faults.set(syncs_fail=1)
    daemon.post(examples())
    page.wait_for("#problems", "no event is being counted")
    assert page.one("#connection").text == "Incomplete"
    faults.set(syncs_fail=0)
    page.wait_for("#connection", "Live")
    assert not page.one("#problems").is_displayed()


def test_replay_report_is_one_file_that_makes_no_requests(recalld, page, tmp_path):
    events = tmp_path / "events.jsonl"
    events.write_text("".join(json.dumps(row) + "\n" for row in examples(HTML_MODEL, HTML_SEGMENT)))
    result = recalld("replay", str(events), "--format", "html")
    assert result.returncode == 0, result.stderr
    report = tmp_path / "report.html"
    report.write_text(result.stdout, encoding="utf-8")

    page.open(report.as_uri())
    page.wait_for(RECALL, "80.0%")
    page.wait_for("#connection", "Replay")
    page.wait_for("#model-name", HTML_MODEL)
    page.wait_for("#segments", HTML_SEGMENT)
    page.one("#threshold").send_keys(Keys.HOME)
    page.wait_for(SLIDER_RECALL, "100.0%")
    assert page.all(".injected") == []
    assert page.errors() == []
    assert page.requests() == [report.as_uri()]


def test_a_finding_is_shown_as_text_on_the_overview_and_above_the_figures(serve, page):
    daemon = serve()
    daemon.post([{"model": "churn", "predicted": n % 2, "actual": n % 2 if n else HTML_MODEL} for n in range(200)])
    daemon.post(examples())
    page.open(daemon.url)
    page.wait_for(".model-card .pill", "In doubt")
    page.one(".model-card").click()
    page.wait_for("#findings", HTML_MODEL)
    assert not page.all(".injected")
