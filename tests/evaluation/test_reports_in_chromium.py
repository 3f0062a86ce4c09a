"""The report pages, in a real browser."""

import pytest

from evaluation.reports import of_checkpoints, of_five_players, of_methods
from hearts_agents.evaluation import tournament
from table.conftest import browser  # noqa: F401

pytestmark = pytest.mark.browser

# The text and the dots that reach beyond the window, or beyond any box that would cut them off.
CUT_OFF = """() => [...document.querySelectorAll("td, th, li, circle, use, text")].filter(part => {
    const range = document.createRange();
    range.selectNodeContents(part);
    const box = (part.matches("circle, use") ? part : range).getBoundingClientRect();
    const walls = [{left: 0, right: innerWidth}];
    for (let around = part; around; around = around.parentElement) {
        if (around.matches("td") || getComputedStyle(around).overflowX != "visible") {
            walls.push(around.getBoundingClientRect());
        }
    }
    return box.width && walls.some(wall => box.left < wall.left - 1 || box.right > wall.right + 1);
}).map(part => part.outerHTML)"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return {
        "checkpoints": of_checkpoints(tmp_path_factory.mktemp("runs")).to_html(),
        "five players": of_five_players().to_html(),
        "games": tournament(["heuristic", "ducker", "random"], games=3).to_html(),
        "cross-play": tournament(
            ["heuristic", "shooter", "ducker"], rules="partnership", games=9, cross_play=True
        ).to_html(),
        "methods": of_methods(tmp_path_factory.mktemp("runs")).to_html(),
    }


@pytest.fixture
def show(browser):  # noqa: F811
    def show(html, width):
        page.set_viewport_size({"width": width, "height": 800})
        page.set_content(html)
        return page

    with browser.new_context() as context:
        page = context.new_page()
        yield show


@pytest.mark.parametrize("width", [320, 390, 1280])
@pytest.mark.parametrize("name", ["checkpoints", "five players", "games", "cross-play", "methods"])
def test_no_figure_name_or_checkpoint_is_cut_off(show, pages, name, width):
    page = show(pages[name], width)
    assert page.locator("td:visible").count() > 20
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_on_a_phone_each_margin_names_its_opponent(show, pages):
    cells = show(pages["checkpoints"], 390).locator(".heat tbody tr").first.locator("td:visible")
    labels = cells.evaluate_all("cells => cells.map(cell => getComputedStyle(cell, '::before').content)")
    assert len(set(labels)) == 6
    assert {'"against first/seed-0@320"', '"against second/seed-0@320"'} < set(labels)


def test_a_chart_can_be_read_and_hovered_over_at_any_width(show, pages):
    for width in (320, 1280):
        chart = show(pages["checkpoints"], width).get_by_role("img", name="Rating by hands of training")
        assert chart.locator("text", has_text="hands of training").bounding_box()["height"] >= 10
        dot = chart.locator("use:has(title)").last
        dot.hover()
        assert dot.locator("title").text_content().startswith("second/seed-0@320: ")


def test_the_names_stay_in_sight_when_a_wide_table_is_scrolled(show):
    page = show(tournament(["random"] * 24, deals=2).to_html(), 1280)
    row = page.locator(".heat tbody tr").first
    row.locator("td").last.scroll_into_view_if_needed()
    assert page.evaluate("scrollX") > 200
    assert row.locator("th").bounding_box()["x"] == pytest.approx(0, abs=2)
