"""The table as an SVG picture."""

import html

from hearts_env.cards import SUIT_NAMES, card_name
from hearts_env.render import scene
from hearts_env.render.position import Drawable, read_position
from hearts_env.render.scene import HEIGHT, WIDTH, Box, Card, Label, Shape, card_shapes, suit_outlines


def render_svg(source: Drawable) -> str:
    """A `Game` with every hand open, or a `View` with only what its seat knows."""
    position = read_position(source)
    return "".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH * 3 // 4}" '
            f'height="{HEIGHT * 3 // 4}" style="max-width:100%;height:auto" '
            'font-family="Helvetica,Arial,sans-serif" role="img">',
            f"<title>{html.escape(position.title)}: {html.escape(position.status)}</title>",
            f"<defs>{''.join(map(_symbol, range(4)))}</defs>",
            *map(_element, [Box(0, 0, WIDTH, HEIGHT, 0, scene.BACKGROUND), *scene.lay_out(position)]),
            "</svg>",
        ]
    )


def _symbol(suit: int) -> str:
    outlines = (" ".join(f"{x:.3f},{y:.3f}" for x, y in outline) for outline in suit_outlines(suit))
    polygons = "".join(f'<polygon points="{points}"/>' for points in outlines)
    return f'<g id="hearts-env-{SUIT_NAMES[suit]}">{polygons}</g>'


def _element(shape: Shape | Card) -> str:
    if isinstance(shape, Card):
        name = "face down" if shape.card is None else card_name(shape.card)
        parts = "".join(map(_element, card_shapes(shape.card, shape.dim)))
        return f'<g transform="translate({shape.x} {shape.y})"><title>{name}</title>{parts}</g>'
    place = f'x="{shape.x}" y="{shape.y}" fill="{shape.fill}"'
    if isinstance(shape, Box):
        return f'<rect {place} width="{shape.width}" height="{shape.height}" rx="{shape.radius}"/>'
    if isinstance(shape, Label):
        return f'<text {place} font-size="{shape.size}" text-anchor="{shape.anchor}">{html.escape(shape.text)}</text>'
    return (
        f'<use href="#hearts-env-{SUIT_NAMES[shape.suit]}" fill="{shape.fill}" '
        f'transform="translate({shape.x} {shape.y}) scale({shape.size})"/>'
    )
