"""The table as text, pixels and SVG."""

import itertools
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest

from env.playing import VARIANTS, hands, moon_choice, one_suit_each, play, play_on
from hearts_env import Game, HeartsError, Rules, card_name, env
from hearts_env.render.image import render_rgb
from hearts_env.render.position import read_position
from hearts_env.render.scene import CARD_HEIGHT, CARD_WIDTH, HEIGHT, WIDTH, Card, lay_out
from hearts_env.render.text import render_text

SVG = "{http://www.w3.org/2000/svg}"


def mid_trick():
    game = Game(deal=one_suit_each(), pass_offset=1, dealer=3, totals=[90, 40, 7, 19])
    return play(game, "AC KC QC AD KD QD AH KH QH AS KS QS 2C QC QD 2S 2D KD")


def drawn_cards(source):
    titles = ElementTree.fromstring(source._repr_svg_()).findall(f"{SVG}g/{SVG}title")
    return Counter(title.text for title in titles)


def test_a_view_as_text():
    assert str(mid_trick().view(3)).splitlines() == [
        "Hearts (standard), pass left, hearts not broken",
        "",
        "                     points  total  hand",
        "  player_0                0     90  12 face down",
        "  player_1                0     40  11 face down",
        "  player_2                0      7  11 face down",
        "> player_3 (dealer)       0     19  ♥ Q K A  ♠ 3 4 5 6 7 8 9 10 J",
        "",
        "Passed:     Q♠ K♠ A♠",
        "Received:   Q♥ K♥ A♥",
        "Last trick: player_0 2♣, player_1 Q♣, player_2 Q♦, player_3 2♠",
        "Trick:      player_1 2♦, player_2 K♦",
        "Legal:      Q♥ K♥ A♥ 3♠ 4♠ 5♠ 6♠ 7♠ 8♠ 9♠ 10♠ J♠",
        "trick 2 of 13, player_3 to play",
    ]


def test_a_game_shows_every_hand_and_a_view_only_its_own():
    game = mid_trick()
    assert "♣ 3 4 5 6 7 8 9 10 J  ♠ Q K A" in str(game)
    assert drawn_cards(game) == Counter([*map(card_name, itertools.chain(*hands(game))), "2♦", "K♦"])
    view = game.view(3)
    known = [*map(card_name, view.hand + view.passed + view.received), "2♦", "K♦"]
    assert drawn_cards(view) == Counter(known + ["face down"] * 34)


def test_reprs_say_where_the_game_stands():
    assert repr(mid_trick()) == "<Game of Hearts (standard), totals [90, 40, 7, 19]: trick 2 of 13, player_3 to play>"
    game = moon_choice(totals=[0, 99, 0, 0])
    assert (
        repr(game.view(1)) == "<View of player_1, holding no cards: player_0 shot the moon, and adds or subtracts 26>"
    )
    assert "add (52) subtract (53)" in str(game)
    assert repr(play_on(game, 1, seed=1)).endswith("player_0 shot the moon; player_0 wins>")
    assert repr(play_on(Game(Rules(max_hands=1), "game", 0))).endswith("stopped at max_hands=1>")


@pytest.mark.parametrize(
    "rules",
    [*(Rules.preset("cancellation", players=players) for players in range(3, 11)), VARIANTS["three_player"]],
    ids=lambda rules: f"{rules.players} players, {rules.decks} decks",
)
def test_every_table_size_fits_and_no_card_hides_anothers_corner(rules):
    game = Game(rules, seed=0, pass_offset=1)
    for steps in (0, 3 * rules.players - 1, rules.players, 1, 1000):
        play_on(game, steps)
        for source in (game, game.view(1)):
            cards = [shape for shape in lay_out(read_position(source)) if isinstance(shape, Card)]
            assert all(0 <= card.x <= WIDTH - CARD_WIDTH and 0 <= card.y <= HEIGHT - CARD_HEIGHT for card in cards)
            for under, over in itertools.combinations(cards, 2):
                covers = -CARD_WIDTH < over.x - under.x < 16 and -CARD_HEIGHT < over.y - under.y < 34
                assert under.card is None or not covers, (under, over)
            assert f"player_{rules.players - 1}" in render_text(source)


def test_each_suit_is_drawn_in_its_own_colour_and_shape():
    game = Game(deal=one_suit_each(), pass_offset=1)
    image, pips = render_rgb(game), {}
    assert (image.shape, image.dtype) == ((768, 1200, 3), np.uint8)
    for shape in lay_out(read_position(game)):
        if isinstance(shape, Card) and shape.card % 13 == 12:  # The ace, which no card overlaps.
            pips[shape.card // 13] = image[shape.y + 39 : shape.y + 67, shape.x + 22 : shape.x + 49]
    assert [pips[suit][14, 14].tolist() for suit in range(4)] == [[22, 24, 29], *[[196, 22, 28]] * 2, [22, 24, 29]]
    inked = [pip[..., 1] < 128 for pip in pips.values()]
    assert all((one != other).sum() > 20 for one, other in itertools.combinations(inked, 2))


def test_render_modes(capsys):
    ansi, human, rgb, silent = environments = [env(render_mode=mode) for mode in ("ansi", "human", "rgb_array", None)]
    for aec in environments:
        aec.reset(seed=0)
    first = ansi.render()
    for aec in environments:
        aec.step(aec.game.legal_actions()[0])
    assert capsys.readouterr().out == f"{first}\n\n{ansi.render()}\n\n"
    assert first != ansi.render() == str(human.game)
    assert np.array_equal(rgb.render(), render_rgb(ansi.game))
    with pytest.warns(UserWarning, match="without a render_mode"):
        assert silent.render() is None
    with pytest.raises(HeartsError, match="only a Game or a View"):
        render_text(ansi)
