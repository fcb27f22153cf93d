"""The HTML page of `gracelint budget`, opened in a real browser."""

import shutil

import pytest
from conftest import run
from playwright.sync_api import sync_playwright

MARKUP = "<img src=x onerror=alert(1)></script>"


def copy_workload(manifest, file_name, name, grace):
    """Writes a copy of the manifest beside it, with another name and grace period."""
    text = manifest.read_text()
    text = text.replace(": orders\n", f": {name}\n")
    text = text.replace("Seconds: 45", f"Seconds: {grace}")
    manifest.with_name(file_name).write_text(text)


@pytest.fixture
def page(binary, repaired):
    """The page for three workloads. An error, log line or dialog fails the test."""
    manifest = repaired / "k8s/orders.yaml"
    copy_workload(manifest, "copy0.yaml", name="tight", grace=20)
    copy_workload(manifest, "copy1.yaml", name=f'"{MARKUP}"', grace=300)
    run(binary, "budget", "--output", "html=budget.html", cwd=repaired)

    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    surprises = []

    def dismiss(dialog):
        surprises.append(dialog.message)
        dialog.dismiss()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        opened = browser.new_page(offline=True)
        opened.on("pageerror", lambda error: surprises.append(error))
        opened.on("console", lambda message: surprises.append(message.text))
        opened.on("dialog", dismiss)
        opened.goto((repaired / "budget.html").as_uri())
        yield opened
        assert surprises == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def names(page):
    """The names of the workloads that are shown, from top to bottom."""
    shown = page.locator(
        "#rows > details:visible > summary > :first-child"
    ).all_text_contents()
    return [name.removeprefix("Deployment/") for name in shown]


def test_the_worst_is_first_and_open_with_its_timeline_sources_and_fix(page):
    first = page.locator("#rows > details").first
    assert names(page)[0] == "tight"
    assert first.locator("svg").is_visible()
    assert "application.yml:5" in first.inner_text()
    assert "terminationGracePeriodSeconds: 45" in first.inner_text()


def test_markup_in_a_name_stays_text(page):
    assert MARKUP in names(page)
    assert page.locator("img").count() == 0


def test_it_filters_sorts_and_opens_by_keyboard(page):
    # The filter is the first thing to take the focus.
    press(page, "Tab")
    page.keyboard.type("drain-exceeds")
    assert names(page) == ["tight"]
    assert page.inner_text("#count") == "1 of 3 workloads"

    # Three stops after the filter is the button that sorts by grace, longest first.
    press(page, "Control+A", "Delete")
    press(page, "Tab", "Tab", "Tab", "Enter")
    assert names(page) == [MARKUP, "orders", "tight"]

    # The first row is six stops further on.
    for _ in range(6):
        press(page, "Tab")
    press(page, "Enter")
    assert page.locator("#rows > details").first.locator("svg").is_visible()


def test_it_follows_the_colour_scheme(page):
    def is_dark(scheme):
        page.emulate_media(color_scheme=scheme)
        red = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
        return page.evaluate(f"{red} < 128")

    assert not is_dark("light")
    assert is_dark("dark")
