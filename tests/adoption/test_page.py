import shutil

import pytest
from conftest import run
from playwright.sync_api import sync_playwright

MARKUP = "<img src=x onerror=alert(1)></script>"


@pytest.fixture
def page(binary, repaired):
    manifest = (repaired / "k8s/orders.yaml").read_text()
    for index, (name, grace) in enumerate([("tight", "20"), (f'"{MARKUP}"', "300")]):
        copy = manifest.replace(": orders\n", f": {name}\n").replace("Seconds: 45", f"Seconds: {grace}")
        (repaired / f"k8s/copy{index}.yaml").write_text(copy)
    run(binary, "budget", "--output", "html=budget.html", cwd=repaired)

    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        opened, surprises = browser.new_page(offline=True), []
        opened.on("pageerror", lambda error: surprises.append(error))
        opened.on("console", lambda message: surprises.append(message.text))
        opened.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
        opened.goto((repaired / "budget.html").as_uri())
        yield opened
        assert surprises == []


def names(page):
    shown = page.locator("#rows > details:visible > summary > :first-child").all_text_contents()
    return [name.removeprefix("Deployment/") for name in shown]


def test_the_worst_is_first_and_open_with_its_timeline_sources_and_fix(page):
    first = page.locator("#rows > details").first
    assert names(page)[0] == "tight" and first.locator("svg").is_visible()
    assert (
        "application.yml:5" in first.inner_text()
        and "terminationGracePeriodSeconds: 45" in first.inner_text()
    )


def test_markup_in_a_name_stays_text(page):
    assert MARKUP in names(page) and page.locator("img").count() == 0


def test_it_filters_sorts_and_opens_by_keyboard(page):
    page.keyboard.press("Tab")
    page.keyboard.type("drain-exceeds")
    assert (names(page), page.inner_text("#count")) == (["tight"], "1 of 3 workloads")
    for key in ["Control+A", "Delete", "Tab", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert names(page) == [MARKUP, "orders", "tight"]
    for key in [*["Tab"] * 6, "Enter"]:
        page.keyboard.press(key)
    assert page.locator("#rows > details").first.locator("svg").is_visible()


def test_it_follows_the_colour_scheme(page):
    def is_dark(scheme):
        page.emulate_media(color_scheme=scheme)
        return page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")

    assert (is_dark("light"), is_dark("dark")) == (False, True)
