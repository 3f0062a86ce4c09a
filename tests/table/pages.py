"""Using a page as a person does, and reading what it shows."""

from hearts_env import parse_card
from table.guests import settled

DESKTOP, PHONE, SIDEWAYS = (
    {"width": width, "height": height} for width, height in [(1280, 800), (360, 700), (740, 360)]
)


def stage(page):
    """Once the page is at rest. This looks at every frame, where waiting for a selector soon takes half a second."""
    return page.wait_for_function("() => document.body?.dataset.stage?.replace('busy', '')").json_value()


def warning(page):
    return page.wait_for_selector("#warning:not(:empty)").text_content()


def cards(page, selector):
    codes = page.locator(selector).evaluate_all("cards => cards.map(card => card.dataset.card)")
    return tuple(sorted(map(parse_card, codes)))


def click(card, **options):
    card.click(position={"x": 12, "y": 24}, **options)  # On the index, which no neighbour covers.


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def choose(page, name):
    """A button of the open dialog."""
    page.locator("dialog[open]").get_by_role("button", name=name).click()


def sheet(page):
    page.wait_for_selector("#sheet td")
    return [row.split("\t") for row in page.locator("#sheet tbody tr").all_inner_texts()]


def resize(page, size):
    page.set_viewport_size(size)
    page.evaluate("new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)))")


def boxes(page, selector):
    """It looks again if the page is redrawn between finding the parts and measuring them."""
    measure = "parts => parts.map(part => part.isConnected && part.getBoundingClientRect().toJSON())"
    found = settled(lambda: page.locator(selector).evaluate_all(measure), all)
    assert found, selector
    return found


def on_screen(box, size):
    return 0 <= box["left"] < box["right"] <= size["width"] and 0 <= box["top"] < box["bottom"] <= size["height"]


def apart(one, other):
    sides = [("left", "right"), ("top", "bottom")]
    return any(one[end] <= other[start] or other[end] <= one[start] for start, end in sides)
