"""A page is built as a tree of elements, so a name can only ever be text."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from xml.etree.ElementTree import Element, tostring

from hearts_agents.report.wording import printable


def tag(name: str, *children: Element | str, **attributes: object) -> Element:
    """An element. Strings become text, which is escaped when it is written."""
    values = {key: f"{value:.1f}" if isinstance(value, float) else str(value) for key, value in attributes.items()}
    element = Element(name, {key.rstrip("_").replace("_", "-"): value for key, value in values.items()})
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child)
        else:
            element.text = (element.text or "") + printable(child)
    return element


def table(kind: str, headings: Sequence[Element], rows: Iterable[Sequence[Element]]) -> Element:
    """Each row starts with its name. Every cell carries its heading, for a phone, where a row is a block of its own."""
    body = tag("tbody")
    for row in rows:
        row[0].attrib |= {"scope": "row", "class": "name"}
        for heading, cell in zip(headings[1:], row[1:], strict=True):
            cell.set("data-heading", heading.get("title") or "".join(heading.itertext()))
        body.append(tag("tr", *row))
    headings[0].set("class", "name")
    return tag("table", tag("thead", tag("tr", *headings)), body, class_=kind)


def notes(lines: Sequence[str]) -> list[Element]:
    return [tag("ul", *(tag("li", line) for line in lines), class_="verdicts")] if lines else []


def key_to_names(lines: Sequence[str]) -> list[Element]:
    return [tag("h2", "Full names"), tag("ul", *(tag("li", line) for line in lines))] if lines else []


def made_with(version: str | None, weights: Mapping[str, str | None] | None) -> list[Element]:
    """What to cite. A result that an earlier release pickled does not say."""
    if version is None:
        return []
    digests = [tag("li", f"{name}: ", tag("code", digest)) for name, digest in (weights or {}).items() if digest]
    listed = tag("details", tag("summary", "The SHA-256 of each agent's weights"), tag("ul", *digests))
    return [tag("footer", tag("p", f"Made with hearts-env {version}."), *([listed] if digests else []))]


def page(title: str, *parts: Element) -> str:
    """It needs no other file, and may load none."""
    style = Element("style")
    style.text = resources.files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        style,
    )
    html = tag("html", head, tag("body", tag("h1", title), *parts), lang="en")
    return f"<!doctype html>\n{tostring(html, encoding='unicode', method='html')}\n"
