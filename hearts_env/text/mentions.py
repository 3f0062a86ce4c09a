"""A reply without its markup, in lower case, with each move that it mentions turned into one character."""

import html
import re
import unicodedata
from typing import Any

from hearts_env.cards import ADD_MOON, SUBTRACT_MOON, SUIT_SYMBOLS, parse_card

FIRST_MARK = 0xE000  # Unicode's private use area. An action's mark is so far above it.
MARK = "[\ue000-\ue035]"

_RANK_WORDS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen", "king", "ace"]
_RANK_CODES = dict(zip(_RANK_WORDS, "23456789TJQKA", strict=True)) | {"deuce": "2", "knave": "J"}
_WORD, _SHORT = f"(?i:{'|'.join(_RANK_CODES)})", "10|[2-9TJQKA]"
_SUIT, _SYMBOL = "(?i:club|diamond|heart|spade)", f"[{SUIT_SYMBOLS}]"
_SUITS = f"{_SUIT}[sS]?"
_SPELLINGS = [  # Each has a rank and a suit. "Two hearts" and "a ♠" count cards, and name none.
    rf"({_WORD}|(?i:{_SHORT}))[ -](?i:of)[ -]({_SUITS}|{_SYMBOL})",
    rf"((?i:jack|queen|king|ace)|[JQKA]),? ({_SUITS})",
    rf"((?i:{_SHORT}))({_SYMBOL})",
    rf"({_WORD}|{_SHORT}) ?({_SYMBOL})",
    rf"({_SYMBOL}) ?((?i:{_SHORT}))",
    rf"({_SUIT})s? ({_WORD})",
    rf"({_SUIT}) ({_SHORT})",
    r"(?i:(a)([sdh]))(?=[.!]? ?$|\}|</|\])",  # These three are words too.
    r"(A)([SDH])(?! [A-Z]{3})",
    r"(?i:(?!a[sdh])(10|[2-9tjqka])([cdhs]))",
    rf"([CDHS])({_SHORT})",
]
_CARD = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(_SPELLINGS)})(?![A-Za-z0-9])", re.MULTILINE)
_MOON = re.compile(r"\b(?:(add)|subtract)(?:ing)?\b(?: it| the moon| the points|(?: \d+)?(?: points)?)", re.IGNORECASE)

_PICTURES = {  # Unicode's playing cards start at the ace, and have a knight.
    0x1F0A1 + 16 * row + column: rank + suit
    for row, suit in enumerate("♠♥♦♣")
    for column, rank in enumerate("A23456789TJ-QK")
    if rank != "-"
}
_PLAIN = _PICTURES | str.maketrans("♧♢♡♤❤’‘“”–—\t_", "♣♦♥♠♥''\"\"--  ", "\ufe0e\ufe0f\u200b\ufeff\r*`$#")
_JSON_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_MARKUP: list[tuple[str, Any]] = [
    (rf'"(?i:reason|thought|think|explanation|rationale|analysis|comment|why)\w*+"\s*+:\s*+{_JSON_STRING}', ""),
    (r'"\w{0,20}(?i:trick|history|previous)\w*+"\s*+:\s*+[{\[][^}\]]{0,400}+[}\]]', ""),
    (r"\\u(26[0-9a-fA-F]{2}|fe0[ef])", lambda found: chr(int(found[1], 16))),
    (r"\\(club|diamond|heart|spade)suit", lambda found: SUIT_SYMBOLS["cdhs".index(found[1][0])]),
    (r"\\(?:text|math)[a-z]*+\{([^{}]*+)\}", r"\1"),
    (r"\\boxed\{([^{}]*+)\}", r"\nanswer: \1\n"),
    (r"<(answer|action|move|card)>", r"\n\1: "),
    (r"```[a-z]*+\n|</(?:answer|action|move|card)>", "\n"),
    (r"</?(?:b|i|em|strong|code)>|<\|\w{1,20}\|>|</s>|\\[()\[\]]", ""),
    (r"~~[^~\n]*+~~", " "),  # Struck out.
]
_JSON_CARDS = [
    (r"(?i)rank ?: ?(\w+),\s{0,9}suit ?: ?(\w+|.)", r"card: \1 of \2"),
    (r"(?i)suit ?: ?(\w+|.),\s{0,9}rank ?: ?(\w+)", r"card: \2 of \1"),
]


def marked(reply: str, moon: bool) -> str:
    """With `moon` the moves are add and subtract, and otherwise the cards."""
    text = html.unescape(re.sub(r"&#\w{9,}", "", reply))  # Python refuses to read a very long number.
    for pattern, plain in _MARKUP:
        text = re.sub(pattern, plain, text)
    text = re.sub(MARK, "\ufffd", unicodedata.normalize("NFKC", text)).translate(_PLAIN)
    text = re.sub(r""""|(?<![A-Za-z])'|'(?![A-Za-z])""", "", text)
    text = "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    if moon:
        return _MOON.sub(lambda found: chr(FIRST_MARK + (ADD_MOON if found[1] else SUBTRACT_MOON)), text).lower()
    for pattern, plain in _JSON_CARDS:
        text = re.sub(pattern, plain, text)
    return _CARD.sub(_mark, text).lower()


def _mark(found: re.Match[str]) -> str:
    code = "".join(_RANK_CODES.get(part.lower(), part) for part in found.groups() if part)
    return chr(FIRST_MARK + parse_card(code))
