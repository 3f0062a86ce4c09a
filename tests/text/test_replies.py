"""`View.parse_action`. The replies are model-written, in the forms that chat models use."""

import time

import pytest

from hearts_env import Game, HeartsError, IllegalActionError, View, card_name, parse_card
from hearts_env.cards import ADD_MOON, SUBTRACT_MOON, SUIT_NAMES, card_code

PASSING = View.parse(hand="2C 5C TC JD AD 3H 7H TH AH 4S QS KS AS", pass_offset=1, seat=0)

MEANS_THE_QUEEN = [
    *("QS", "qs", "Q♠", "♠Q", "SQ", "Q ♠", "Q♠️", "Q♤", "🂭", "ＱＳ", "Q&spades;", "[Q♠]", "'QS'", "QS<|im_end|>"),
    *(
        "Queen of Spades",
        "the queen of spades.",
        "Q of spades",
        "queen_of_spades",
        "spade queen",
        "Spades Queen",
        "QUEEN OF SPADES",
    ),
    *("**Q♠**", "`QS`", "> Q♠", "- Q♠", "```\nQS\n```", "Play Q♠", "Playing the Q♠.", "<b>Q♠</b>"),
    "I play the queen of spades.",
    "I’ll pass the **Queen of Spades** (Q♠).",
    "I'm going to discard my Q♠ to avoid 13 points or worse.",
    "I would play the queen of spades.",
    "I choose to pass Q♠ instead of K♠.",
    "I play Q♠, not K♠.",
    "I pass the Q♠ to keep the 2♣ for later.",
    "I'll play my highest spade, the Q♠.",
    "Since I can't follow suit, I'll discard the Q♠.",
    "I have no clubs and will discard the Q♠.",
    "I won't play the 2♣. I play the Q♠.",
    "If I play the K♠ I take the trick, so I play the Q♠.",
    "I could play 2♣ or K♠, but I'll go with Q♠ as it is dangerous.",
    "player_1 played the 5♣ and I hold A♠. Let's play Q♠!",
    "I play the Q♠. Later I will play the K♠.",
    "The K♠ is risky. The best move is to pass the queen of spades.",
    "You should play the Q♠.",
    "After considering the 2♣, I'll get rid of the Q♠.",
    "The card I'll play is the Q♠. I'll keep the K♠.",
    "I don't want the K♠, so Q♠.",
    "I play the Q♠, because losing it is better than holding it.",
    "Here is my move:\nQ♠",
    'play_card("QS")',
    "The queen of spades is the safest choice.",
    "Q♠, because the K♠ and A♠ can wait.",
    "Q♠ - get rid of it early.",
    "Q♠\n\nThis keeps the 2♣ and the A♥.",
    "The 2♣ is safe and the K♠ is high. Q♠.",
    "I should play 2♣. Wait, that wastes it.\n\n**Q♠**",
    "Options:\n1. Play 2♣: safe\n2. Play K♠: risky\n\nI choose Q♠.",
    "**2♣**\nToo low.\n**Q♠**\nDangerous to hold.\n\nI pass the Q♠.",
    "I'll play 2♣. No, K♠. Hmm.\nAnswer: Q♠",
    "Legal moves: 2♣ 5♣ Q♠\n**Move:** Q♠\n**Reason:** the K♠ can wait",
    "### Answer\nQ♠",
    "Answer: K♠\nOn second thought that is wrong.\nFinal answer: Q♠",
    "My final answer is the queen of spades.",
    "Answer: ~~K♠~~ Q♠",
    "<think>I play the 2♣.\nAnswer: K♠</think>\nQ♠",
    "I play the 2♣, I think.</think>I pass Q♠",
    "K♠ or A♠? <answer>Q♠</answer>",
    r"Not the 2♣. $\boxed{\text{Q}\spadesuit}$",
    '{"action": "QS"}',
    '{"card": "Q\\u2660"}',
    "{'move': 'queen of spades'}",
    '{"action": "play", "card": {"rank": "Q", "suit": "spades"}}',
    '{"suit": "Spades", "rank": "Queen"}',
    '{"hand": ["2C", "KS"], "action": "pass", "card": "QS", "confidence": 0.9}',
    'Here it is:\n```json\n{\n  "reasoning": "I play 2C. Answer: KS? No.",\n  "action": "Q♠"\n}\n```',
    '{"card": "QS", "reason": "Then I will play the KS. Actually \\"2C\\" is fine too."}',
]
UNDECIDED = [
    *("", "  ", "banana", "49", "12", "Q", "spades", "QSX", "\ue031", '{"action": 49}', "&#" + "9" * 5000),
    *("QS KS", "QS or KS", "Q♠/K♠", "Q♠\nK♠", "- 2♣\n- Q♠", "Q♠?", "Not Q♠", "Anything but the Q♠."),
    "I play the queen.",
    "I play as low as possible.",
    "I PLAY AS LOW AS POSSIBLE",
    "Ah, a hard one.",
    "I pass a ♠.",
    "I pass three hearts.",
    "I pass 3 hearts.",
    "I pass Q♠, K♠ and A♠.",
    "I play the queen of spades (K♠).",
    "I play the queen or king of spades.",
    "I play the Q♠ or maybe the K♠.",
    "I play the Q♠, or else a club.",
    "I play the Q♠ if hearts are broken.",
    "I would play the Q♠, but it is too early.",
    "I play the Q♠. I play the K♠.",
    "I will not play the queen of spades.",
    "Don't play Q♠.",
    "I don't think I should play the Q♠.",
    "Should I play the Q♠?",
    "If they lead spades, I play the Q♠.",
    "I'll play the Q♠ later.",
    "Playing the Q♠ would be a mistake.",
    "player_2 will play the Q♠.",
    "The worst move is Q♠.",
    "The Q♠ is dangerous, so I'll play my lowest club.",
    "Q♠: too risky. A low club then.",
    "Cards to avoid:\nQ♠",
    "My hand:\nQ♠",
    "I play the Q♠. Oops, K♠.",
    "I play the 2♣. I also play the Q♠.",
    "I should play the 2♣. Hmm, I'll unload the Q♠ while I can.",
    "What is highest? Let me see. K♠. I will duck.",
    "I'll play the 2♣. Actually, the 5♣.",
    "I'll play the Q♠. Wait, no.",
    "I'll play the Q♠. Hmm, the K♠ is better.",
    "Answer: Q♠\nAnswer: K♠",
    "Answer: Q♠\nBut I will play the K♠.",
    "Answer: Q♠ or K♠",
    "Answer: Q♠ 4",
    "Answer: Q♠ K\ufffd",
    '{"action": "QS", "card": "KS"}',
    '{"last_trick": {"card": "QS"}, "move": "unknown"}',
    '{"cards": ["QS", "KS", "AS"]}',
    '{"action": ["QS", "KS"]}',
    "<think>I play the Q♠",
    PASSING.to_text(),
]


def read(view, reply):
    try:
        return view.parse_action(reply)
    except IllegalActionError:
        return None


def test_a_decision_is_read_however_it_is_written():
    assert [reply for reply in MEANS_THE_QUEEN if read(PASSING, reply) != parse_card("QS")] == []


def test_what_is_no_decision_is_refused():
    assert [reply for reply in UNDECIDED if read(PASSING, reply) is not None] == []


def test_every_card_is_read_in_every_spelling():
    ranks = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen", "king", "ace"]
    for suit in range(4):
        view = View.parse(hand=range(13 * suit, 13 * suit + 13), pass_offset=1, seat=0)
        for card, rank in zip(view.hand, ranks, strict=True):
            for name in (card_name(card), card_code(card), card_code(card).lower(), f"{rank} of {SUIT_NAMES[suit]}"):
                for form in ("{}", "I play the {}.", '{{"card": "{}"}}', "As I see it, Ah well.\nAnswer: {}"):
                    assert view.parse_action(form.format(name)) == card


def test_the_moon_is_added_or_subtracted():
    game = Game(episode="game", deal=[range(13 * suit, 13 * suit + 13) for suit in range(4)], pass_offset=0)
    while game.view(0).phase != "moon":
        game.step(game.legal_actions()[0])
    expected = {
        "add": ADD_MOON,
        "I'll add 26 to the others.": ADD_MOON,
        "I took the Q♠. If I add, I lose, so I subtract.": SUBTRACT_MOON,
        "I choose to subtract 26 points from my total rather than add.": SUBTRACT_MOON,
        '{"action": "subtract"}': SUBTRACT_MOON,
        "Answer: Subtract": SUBTRACT_MOON,
        "I won't subtract.": None,
        "add or subtract": None,
        "Q♠": None,
        game.view(0).to_text(): None,
    }
    assert {reply: read(game.view(0), reply) for reply in expected} == expected


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("I play 5C", "must lead 2♣"),
        ("The K♠ is nice. I play the 3♣.", "does not hold 3♣"),
        ("2C or 5C", r"more than one move \(2♣ 5♣\); name just one of 2♣"),
        ("Whatever", "no move for certain"),  # Even though one card alone is legal.
        (None, "must be text, not NoneType"),
    ],
)
def test_a_refusal_says_why(reply, reason):
    with pytest.raises(HeartsError, match=reason):
        View.parse(hand=PASSING.hand, pass_offset=0, seat=0).parse_action(reply)


def test_a_seat_cannot_reply_out_of_turn():
    with pytest.raises(HeartsError, match="not player_1's turn"):
        Game(seed=0, pass_offset=1).view(1).parse_action("QS")


@pytest.mark.parametrize("piece", ["QS ", " ", '"why', "\\text{", "i will ", "rank:", "x" * 50])
def test_a_model_that_repeats_itself_is_refused_quickly(piece):
    began = time.process_time()
    assert read(PASSING, piece * 30_000) is None
    assert time.process_time() - began < 5
