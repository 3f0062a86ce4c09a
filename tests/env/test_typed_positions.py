import dataclasses
import pickle
import random
import re

import pytest

from env.playing import HOUSE_RULES, team_totals
from hearts_env import BatchEnv, Game, HeartsError, Rules, View, card_name, parse_card
from hearts_env.cards import card_code, parse_cards
from hearts_env.rules import PRESETS

VARIANTS = [
    *map(Rules.preset, PRESETS),
    Rules(opening_lead="any_club", lead_hearts_instead_of_queen=True, pass_count=5),
    Rules.preset("cancellation", players=10),
    Rules.preset("five_player_kitty", opening_lead="any_club"),
    *HOUSE_RULES.values(),
]
HAND = "KS 7S 4D 9D JD 2H 5H 9H QH 3C 8C TC"
TRICK = "0:2C 1:AC 2:9C 3:KC"


def positions(rules, seed, every):
    game, rng = Game(rules, "game", seed, totals=team_totals(rules, range(rules.players))), random.Random(seed)
    while not game.history:
        if rng.randrange(every) == 0:
            yield game.view(game.turn)
        game.step(rng.choice(game.legal_actions()))


def typed(view):
    plays = [f"{seat}:" * (place == 0) + card_name(card) for place, (seat, card) in enumerate(view.plays)]
    return {
        **{pile: " ".join(map(card_code, getattr(view, pile))) for pile in ("hand", "passed", "received", "leftovers")},
        **{field: getattr(view, field) for field in ("seat", "pass_offset", "dealer", "totals", "rules")},
        "plays": " ".join(plays),
    }


@pytest.mark.parametrize("rules", VARIANTS)
def test_a_position_typed_in_is_the_games_own_view(rules):
    for view in positions(rules, 3, every=4):
        assert vars(View.parse(**typed(view))) == vars(view)


@pytest.mark.parametrize("rules", ["standard", "black_maria", "cancellation"])
def test_the_pass_and_the_leftovers_may_be_left_out(rules):
    for view in positions(Rules.preset(rules), 5, every=5):
        if view.plays:
            vague = View.parse(**typed(view) | {"passed": "", "received": "", "leftovers": ""})
            assert list(vague.passed) == list(vague.received) == list(vague.leftovers) == []
            guess = BatchEnv.from_view(pickle.loads(pickle.dumps(vague)), 1, seed=0).view(0)
            assert (guess.hand, guess.plays, guess.legal_actions) == (view.hand, view.plays, view.legal_actions)


@pytest.mark.parametrize("rules", VARIANTS)
def test_with_two_cards_swapped_it_is_refused_by_name_unless_a_deal_fits(rules):
    rng, refused = random.Random(0), 0
    for view in (
        view for seed in range(104 // len(rules.deck) - 1 or 1) for view in positions(rules, 7 + seed, every=3)
    ):
        one, other = rng.sample(sorted(set(rules.deck)), 2)
        swap = {one: other, other: one}
        fields = {
            pile: [swap.get(card, card) for card in getattr(view, pile)] for pile in ("hand", "passed", "received")
        }
        fields["plays"] = [swap.get(card, card) for _, card in view.plays]
        try:
            found = View.parse(**typed(view) | fields | {"leftovers": "", "dealer": None})
        except HeartsError as error:
            refused += 1
            assert re.search("[♣♦♥♠]", str(error))  # noqa: PT017
        else:
            assert vars(BatchEnv.from_view(found, 1, seed=0).view(0)) | {"leftovers": ()} == vars(found)
    assert refused


@pytest.mark.parametrize(
    "changes",
    [
        {"hand": "ks, 7s, 4d,9d,jd,2h,5h,9h,qh,3c,8c,10c"},
        {"hand": "K♠\ufe0f 7♠ 4♦ 9♦ J♦\u00a02♥ 5♥ 9♥ Q♥\n3♣ 8♣ 10♣", "plays": "0: 2♣, a♣; 9♣ | player_3:K♣"},
        {"hand": str(HAND.split()), "plays": "０：２Ｃ，AC 9C KC"},
        {"hand": parse_cards(HAND), "plays": [(0, "2C"), (1, parse_card("AC")), "9C", parse_card("KC")]},
        {"hand": "♠K7 ♥Q952 ♦J94 ♣T83", "plays": "0:♣2A9K"},
        {"hand": "♠ K 7  ♥ Q 9 5 2\n♦ J 9 4  ♣ 10 8 3", "plays": "0: ♣ 2 A 2:♣9 K"},
        {"hand": "S:K7 H:Q952 D:J94 C:1083", "plays": "0:C2 CA c9 CK"},
        {"hand": "Spades: K, 7; Hearts: Q, 9, 5, 2; Diamonds: J, 9, 4; Clubs: 10, 8, 3"},
        {"hand": "♠\ufe0fK-7 ♥\ufe0fQ-9-5-2 ♦\ufe0fJ-9-4 ♣\ufe0f10–8–3"},
        {"hand": "K7.Q952.J94.T83", "plays": ["0:C2", "♣A", "9C", "KC"]},
        {"hand": "SK7HQ952DJ94CT83"},
        {"hand": "K7♠ Q952♥ J94♦ 1083♣"},
        {"hand": "♠K 7 QH 9H ♥52 JD9D4D CT C8 3C"},
        {"seat": None},
        {"plays": "2C AC 9C KC", "pass_offset": None},
    ],
)
def test_cards_are_read_as_people_type_them(changes):
    plain = {"hand": HAND, "seat": 1, "plays": TRICK, "pass_offset": 0}
    assert View.parse(**plain | changes) == View.parse(**plain)


@pytest.mark.parametrize(
    "text", ["♠K7 ♥ ♦J ♣", "♠K7 ♥— ♦J ♣—", "♠ K 7 ♥ - ♦ J", "S:K7 H:void D:J", "K7..J.", "K7.-.J.-", "SK7HDJC"]
)
def test_a_void_is_read_wherever_cards_are(text):
    cards = [parse_card(card) for card in ("KS", "7S", "JD")]
    assert parse_cards(text) == cards
    assert Rules(unpassable=text).unpassable == tuple(sorted(cards))


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("K 7 ♠ Q ♥", "K"),  # Whose suit would the queen be?
        ("KS 7", "7"),
        ("♠K QH 7", "7"),
        ("hearts", "hearts"),
        ("QS ♥", "♥"),
        ("2C-5C", "2C-5C"),
        ("♣2-5", "♣2-5"),
        ("♠Kxx", "♠Kxx"),
        ("K7.Q952.J94", "K7.Q952.J94"),
    ],
)
def test_cards_that_could_be_misread_are_refused(text, word):
    with pytest.raises(HeartsError, match=f"'{word}' is not a card"):
        parse_cards(text)


@pytest.mark.parametrize("rules", VARIANTS)
def test_a_position_without_its_earlier_tricks_says_so(rules):
    later = [view for view in positions(rules, 3, every=3) if len(view.plays) >= rules.players and view.hand]
    assert later
    for view in later:
        for plays in (view.trick, [card for _, card in view.trick], ()):
            for given in ({}, {"seat": view.seat, "pass_offset": view.pass_offset}):
                with pytest.raises(HeartsError, match="earlier tricks are missing"):
                    View.parse(view.hand, plays=plays, rules=rules, **{"pass_offset": view.pass_offset} | given)


SPADES = " ".join(f"{rank}S" for rank in "23456789TJQKA")


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"hand": HAND.replace("KS", "1S")}, "hand: '1S' is not a card"),
        ({"hand": HAND.replace("KS", "9C")}, "9♣ is in the hand and also played by player_2 in trick 1"),
        ({"hand": HAND.replace("KS", "7S")}, "7♠ is in the hand twice, but there is only one"),
        ({"hand": HAND + " AS"}, "the hand has 13 cards, but player_1 holds 12 after playing A♣"),
        ({"plays": "0:2C 2:AC"}, "player_2 cannot have played A♣ in trick 1: it was player_1's turn"),
        (
            {"plays": "0:2C 1:AC 2:AC 3:KC 1:3C", "hand": HAND.replace("3C", "")},
            "A♣ is played by player_1 in trick 1 and also played by player_2",
        ),
        ({"plays": "0:4C AC 9C KC"}, "the first card played must be 2♣, not 4♣"),
        ({"plays": "0:2C AD 9C KC"}, "player_1 cannot hold 3♣: it played A♦ in trick 1, and did not follow clubs"),
        (
            {"plays": "0:2C AC 2D KC 3C 4C", "hand": HAND.replace("3C", "")},
            "player_2 cannot have played 4♣ in trick 2: it played 2♦ in trick 1, and did not follow clubs",
        ),
        ({"plays": f"{TRICK} 2H", "hand": HAND.replace("2H", "")}, "it led 2♥ in trick 2, before hearts were broken"),
        ({"plays": "0:2C AC 3H KC"}, "player_2 holds 12 unknown cards, but only 9 .* 3♥ in trick 1, where a penalty"),
        (
            {"plays": f"{TRICK} 3C 2D 3D 5D", "hand": HAND.replace("3C", "")},
            "nobody can hold 4♣, 5♣, 6♣, 7♣, J♣, Q♣: not player_0, as it played 5♦ in trick 2, and did not follow",
        ),
        ({"pass_offset": 1, "passed": "KC AS QS"}, "K♣ is played by player_3 in trick 1 and also passed to player_2"),
        ({"pass_offset": 1, "passed": "4C AS QS", "plays": "0:2C AC 2D KC"}, "player_2 cannot hold 4♣, which it was"),
        ({"pass_offset": 1, "received": "AC KS AS"}, "player_1 received A♠, but neither holds it nor has played it"),
        ({"pass_offset": 1, "passed": "AS"}, "passed takes all 3 cards or none, and has A♠"),
        ({"passed": "AS QS 2D"}, "passed takes no cards"),
        ({"passed": "AS QS 2D", "pass_offset": None}, "give pass_offset"),
        ({"hand": SPADES, "plays": ""}, "player_1 cannot lead first: whoever holds 2♣ does; give the plays"),
        ({"hand": HAND.replace("KS", "2D"), "rules": "three_player"}, "2♦ is in the hand, but these rules remove it"),
        ({"totals": "10 20 30"}, "totals needs one entry for each of the 4 players"),
        ({"totals": "10 20 30 lots"}, "each of totals must be a whole number"),
        ({"totals": "10 20 30 104"}, "the game is over"),
        ({"seat": 4}, "seat must be a whole number from 0 to 3"),
        ({"plays": "7:2C"}, "each seat in plays must be"),
        ({"plays": "0:2C 1:"}, "no card follows 1:"),
        ({"plays": 5}, "plays must be a list"),
    ],
)
def test_an_impossible_position_is_refused_with_the_card_and_the_reason(changes, reason):
    plain = {"hand": HAND, "seat": 1, "plays": TRICK, "pass_offset": 0}
    if "rules" in changes:
        plain["plays"] = "0:2C AC 9C"
    with pytest.raises(HeartsError, match=reason):
        View.parse(**plain | changes)


def test_a_seat_may_be_described_out_of_its_turn():
    view = View.parse(HAND, seat=1, plays="0:2C AC")
    assert (view.turn, view.legal_actions) == (2, ())


def test_a_moon_choice_can_be_typed_in_and_needs_the_totals():
    deal = [SPADES.replace("S", suit) for suit in "CDHS"]
    game = Game(episode="game", deal=deal, pass_offset=0, dealer=3, totals=[0, 90, 5, 5])
    while (view := game.view(game.turn)).phase != "moon":
        game.step(view.legal_actions[0])
    assert dataclasses.asdict(View.parse(**typed(view))) == dataclasses.asdict(view)
    with pytest.raises(HeartsError, match="give the totals"):
        View.parse(**typed(view) | {"totals": None})
    with pytest.raises(HeartsError, match="player_1 has no moon"):
        View.parse(**typed(view) | {"seat": 1})
