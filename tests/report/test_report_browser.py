"""`pawl report` in headless Chromium."""

from pathlib import Path

import pytest
from browser import chromium
from runs import HOSTILE, eventful, hostile, large

pytestmark = pytest.mark.slow

# The lowest contrast between any text and what is painted behind it, by WCAG's formula.
CONTRAST = """
const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
const light = (...colours) => {
  for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
  const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => ((v / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const behind = each => each ? [...behind(each.parentElement), getComputedStyle(each).backgroundColor] : [];
const ratios = [...document.querySelectorAll("body *")].filter(each => each.innerText?.trim()).map(each => {
  const ratio = light(...behind(each)) / light(getComputedStyle(each).color);
  return Math.max(ratio, 1 / ratio);
});
return [Math.min(...ratios), light(...behind(document.body))];
"""
TOP = "return document.querySelector(arguments[0]).getBoundingClientRect().top"


@pytest.fixture
def browser():
    with chromium() as browser:
        yield browser


def written(host):
    return Path(host.cli("report").stdout.strip())


def test_three_features_read_well_in_light_and_dark_and_on_a_phone(make_host, browser):
    path = written(eventful(make_host)[0])
    for scheme, width in (("light", 1200), ("dark", 1200), ("light", 380)):
        browser.open(path, scheme, width)
        contrast, background = browser.run(CONTRAST)
        assert contrast >= 4.5 and (background > 0.5) == (scheme == "light")
        assert browser.run("return document.documentElement.scrollWidth") <= width
        assert browser.seen("h1") == ["4 things need you."] and "+ return a + b" in browser.seen(".added")
    browser.open(path)
    assert browser.run(TOP, "#tested-by-model") < 900
    for line in ("#cost .line", "#context .line"):
        assert browser.run("return document.querySelector(arguments[0]).getBoundingClientRect().height", line) > 20


def test_three_hundred_features_fold_filter_and_link(make_host, browser):
    browser.open(written(large(make_host, 300)))
    assert len(browser.seen(".card")) == len(browser.seen(".mosaic a")) == 300 and not browser.seen(".added")
    assert len(browser.seen("#blocked article")) == 3 and browser.run(TOP, "#guards") < 5000
    browser.click("#blocked summary")
    assert len(browser.seen("#blocked article")) == 10
    browser.click("[value=blocked]")
    assert len(browser.seen(".card")) == 10
    browser.click(".mosaic a:nth-child(201)")  # done, so the filter was hiding it
    assert "+ def step_0(x):" in browser.seen("#feature-201 .added") and 50 < browser.run(TOP, "#feature-201") < 850


def test_hostile_text_makes_no_element_and_the_page_asks_for_nothing(make_host, browser):
    browser.open(written(hostile(make_host)))
    assert browser.run("return document.querySelectorAll('script, img, link, [src], [onerror]').length") == 0
    assert browser.run("return [...document.links].every(link => document.querySelector(link.getAttribute('href')))")
    assert browser.run("return performance.getEntriesByType('resource').length") == 0
    for place in ("#stopped p", "#blocked p", "#flagged p", ".added", "#guards p", "#notes li"):
        assert any(HOSTILE in text for text in browser.seen(place)), place
