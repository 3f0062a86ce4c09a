"""The table as pixels."""

import functools
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hearts_env.render import scene
from hearts_env.render.position import Drawable, read_position
from hearts_env.render.scene import Box, Card, Label, Shape, card_shapes, suit_outlines

_ZOOM = 3  # Pillow does not smooth edges, so shapes are drawn large and then reduced.
_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}


def render_rgb(source: Drawable) -> np.ndarray:
    """`[768, 1200, 3]` uint8: a `Game` with every hand open, or a `View` with only what its seat knows."""
    image = Image.new("RGB", (scene.WIDTH, scene.HEIGHT), scene.BACKGROUND)
    pen = ImageDraw.Draw(image)
    for shape in scene.lay_out(read_position(source)):
        if isinstance(shape, Card):
            sprite = _sprite(card_shapes(shape.card, shape.dim), scene.CARD_WIDTH, scene.CARD_HEIGHT)
        elif isinstance(shape, Box):
            sprite = _sprite((shape._replace(x=0, y=0),), math.ceil(shape.width), math.ceil(shape.height))
        else:
            _draw(pen, shape, 1)
            continue
        image.paste(sprite, (round(shape.x), round(shape.y)), sprite)
    return np.array(image)


@functools.cache
def _sprite(shapes: tuple[Shape, ...], width: int, height: int) -> Image.Image:
    image = Image.new("RGBA", (width * _ZOOM, height * _ZOOM))
    pen = ImageDraw.Draw(image)
    for shape in shapes:
        _draw(pen, shape, _ZOOM)
    return image.reduce(_ZOOM)


def _draw(pen: ImageDraw.ImageDraw, shape: Shape, zoom: int) -> None:
    x, y = shape.x * zoom, shape.y * zoom
    if isinstance(shape, Box):
        corners = x, y, x + shape.width * zoom - 1, y + shape.height * zoom - 1
        pen.rounded_rectangle(corners, shape.radius * zoom, shape.fill)
    elif isinstance(shape, Label):
        pen.text(
            (x, y), shape.text, shape.fill, _font(shape.size * zoom), _ANCHORS[shape.anchor], stroke_width=zoom // 3
        )
    else:
        size = shape.size * zoom
        for outline in suit_outlines(shape.suit):
            pen.polygon([(x + size * across, y + size * down) for across, down in outline], shape.fill)


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The font inside Pillow, so that none needs to be installed."""
    return ImageFont.load_default(size)
