"""Which move a reply decides on. A mention is no decision, and decisions that disagree are refused."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hearts_env.cards import action_names, player_name
from hearts_env.errors import HeartsError, IllegalActionError
from hearts_env.inputs.actions import why_illegal
from hearts_env.knowledge import Knowledge
from hearts_env.text.mentions import FIRST_MARK, MARK, marked

MAX_REPLY = 1_000_000
_REACH = 200  # Characters on each side of a mention that can bear on it.
_MAX_MENTIONS = 2000
BARE, SENTENCE, ALONE, LABEL, FINAL = range(5)  # Ways to state a move, from the weakest.

_VERB = (
    "(?:play|lead|pass|discard|dump|throw|slough|choose|pick|select|use|get rid of|(?:go|opt) for"
    "|(?:go|lead|follow|duck) with)"
)
_DOING = "(?:playing|leading|passing|discarding|dumping|throwing|choosing|picking|selecting|going with)"
_WILL = "(?:will|shall|should|must|would|am|(?:going|have|want|like|choose|decided?) to|now|just|also|recommend)"
_OBJECT = rf"(?: ?(?:to )?{_VERB})?(?: (?:to|away|off|the|my|your|a|card|lowest|highest)\b| [a-z]+,|:)*\s?[\[(<]?$"
_NOUN = "(?:answer|action|move|card|choice|play|decision|selection|pick|pass|discard)"
_BEST = "(?:best|safest|right|correct|optimal|only|only legal|chosen|selected|final)"
_LABEL = rf"(?:^|[\n.!;,{{(] ?)(?:[->] )?(?:(?:my|{_BEST}) )*(?:{_NOUN}|final)(?: to {_VERB})?(?: ?[:=]| -|\n)"
_SPEAKER = rf"\b(?:(?:i|we)(?:'ll|'m|'d)?|you should|let's|let me|best to|(?<=and )will)(?: {_WILL})*"
_THE_MOVE = rf"\b(?:(?:my|the|your) {_BEST} (?:{_NOUN}|lead|option)|my {_NOUN}|the answer|card {_SPEAKER} {_VERB})"
_BEFORE = [  # What stands just before a move that is stated in each way.
    (FINAL, rf"\bfinal {_NOUN}(?: is| ?[:=]|\n){_OBJECT}"),
    (LABEL, rf"{_LABEL}(?: {_SPEAKER})?{_OBJECT}"),
    (SENTENCE, rf"{_SPEAKER} (?:{_VERB}|{_DOING}){_OBJECT}"),
    (SENTENCE, rf"\b(?:so|therefore|thus),? {_VERB}{_OBJECT}"),
    (SENTENCE, rf"{_THE_MOVE}(?: to {_VERB})?(?: here| now)? (?:is|will be|would be){_OBJECT}"),
    (SENTENCE, rf"{_SPEAKER} $"),  # The moon's moves are verbs themselves.
]
_AFTER = rf" (?:it is\b|is (?:my (?:{_BEST} )?{_NOUN}\b|(?:the )?{_BEST}(?: (?:{_NOUN}|lead|option)\b|[.!]|$)))"
_STARTS = (
    r"(?:(?:^|\n|[.!] )(?:[->] |\d+[.)] |(?:ok|okay|sure), )?|\bso,? )"
    rf"(?:(?:{_VERB}|{_DOING})(?: card)? ?)?(?:the |my )?[\[(]?$"
)
_ENDS = r"[\])]?(?:$|\n|[.!,;:]| [-(]| (?:because|since|as|to|from)\b)"
_LIST = re.compile(
    rf"(?:(?:[ ,;/&+()\[\]]|\b(?:and|or|then|with|the|my)\b)*+{MARK}|\n(?:[->] |\d+[.)] )?{MARK}(?=$|\n))*"
)

_NEW_THOUGHT = r"[\n.!?;]|\b(?:so|therefore|thus|hence|but)\b"
_SUPPOSING = (
    r"\b(?:if|unless|suppose|say|whether|when|once|before|assuming|maybe|perhaps|usually|normally|either"
    r"|after(?! \w+ing| \w+ (?:thought|consideration|analysis)))\b"
)
_LATER = r"\b(?:later|eventually|next (?:trick|turn|time|round|hand))\b"
_DENYING = r"\b(?:not|never|no|cannot|avoid\w*|bad|worst|wrong|dangerous|risky|illegal|keep|doubt)\b|n't\b"
_REASON = r"[\n.!;,:(]| - |\b(?:to|because|so|since|as|and|which|instead|rather)\b"
_HEDGE = r"\?|\b(?:or|if|unless|would|could|might)\b"
_CONDITION = r"[^\n.!]{0,30}?[,(] ?(?:or|if|unless|but|otherwise)\b"
_CUT_SHORT = r",? (?:10|[1-9jqka])\ufffd*$"  # In the middle of a list's next card.
_SECOND_THOUGHTS = (  # In what follows a decision, where each mark is of another move.
    r"(?:^|[\n.!,;-] ?)(?:but |oh |hmm,? )?(?:(?:wait|no)[,.!]|(?:no wait|actually|instead(?! of)|or)\b)"
    r"|\b(?:second thoughts?|scratch that|correction|i meant?|alternatively)\b"
    rf"|{MARK} (?:is|would be|might be|seems) (?:even |a )?(?:better|safer)"
    rf"|[\n.!](?: ?[a-z,]++){{0,2}} ?{MARK}[.!]?$"
    rf"|\b(?:i'll|i will|let's)(?:(?!keep|save|hold|have)[^\n.!]){{0,40}}{MARK}(?![^\n.!]{{0,20}}{_LATER})"
)


class Statement(NamedTuple):
    weight: int
    actions: frozenset[int]
    end: int


def read_reply(view: Knowledge, reply: str) -> int:
    if not view.legal_actions:
        raise IllegalActionError(f"it is not {player_name(view.seat)}'s turn")
    if not isinstance(reply, str):
        raise HeartsError(f"a reply must be text, not {type(reply).__name__}")
    if len(reply) > MAX_REPLY:
        raise IllegalActionError(f"a reply may have up to {MAX_REPLY:,} characters, and this has {len(reply):,}")
    said = re.split("(?i)</think(?:ing)?>", reply)[-1]
    if re.search("(?i)<think(?:ing)?>", said):
        raise IllegalActionError("the reply ends before its thinking does")
    stated = sorted(_decided(marked(said, view.phase == "moon")))
    if len(stated) != 1:
        found = f"more than one move ({action_names(stated)})" if stated else "no move for certain"
        raise IllegalActionError(f"the reply names {found}; name just one of {action_names(view.legal_actions)}")
    if stated[0] not in view.legal_actions:
        raise IllegalActionError(why_illegal(view, stated[0]))
    return stated[0]


def _decided(text: str) -> frozenset[int]:
    """The firmest statement overrules the reasoning before it, but not a decision or a doubt after it."""
    statements = list(_statements(text))
    if len({each.actions for each in statements if each.weight == ALONE}) > 1:  # Headings, or a list of options.
        statements = [each._replace(weight=BARE) if each.weight == ALONE else each for each in statements]
    if not statements:
        return frozenset()
    firmest = max(statements, key=lambda each: each.weight)
    least = min(firmest.weight, SENTENCE)
    standing = [each for each in statements if each.end >= firmest.end and each.weight >= least]
    actions, after = frozenset().union(*(each.actions for each in standing)), text[standing[-1].end :]
    if len(actions) > 1:
        return actions
    in_passing = firmest.weight == BARE and re.search(r"[\n.!?]", text[: firmest.end]) and re.search(r"[\n.!?].", after)
    after = re.sub(rf"{_LATER}[^\n.!]*", "", after.replace(chr(FIRST_MARK + min(actions)), "it"))
    return frozenset() if in_passing or re.search(_SECOND_THOUGHTS, after) else actions


def _statements(text: str) -> Iterator[Statement]:
    mentions = [found.start() for found in re.finditer(MARK, text)]
    if len(mentions) > _MAX_MENTIONS:
        raise IllegalActionError(f"a reply may mention up to {_MAX_MENTIONS:,} moves outside <think> tags")
    for place in mentions:
        listed = _LIST.match(text, place, place + _REACH)
        end = listed.end() if listed else place + 1
        weight = _weight(text[max(place - _REACH, 0) : place], text[end : end + _REACH])
        if weight is not None:
            marks = re.findall(MARK, text[place:end])
            yield Statement(weight, frozenset(ord(mark) - FIRST_MARK for mark in marks), end)


def _weight(before: str, after: str) -> int | None:
    """How firmly the move between these is stated, if at all."""
    tail = re.split(_REASON, after, maxsplit=1)[0]
    if re.search(f"{_HEDGE}|{_LATER}", tail) or re.match(f"{_CONDITION}|{_CUT_SHORT}", after):
        return None
    for weight, pattern in _BEFORE:
        if found := re.search(pattern, before):
            return weight if weight > SENTENCE or _is_meant(before[: found.start()]) else None
    if re.match(_AFTER, after):
        return SENTENCE if _is_meant(before) else None
    if not (start := re.search(_STARTS, before)) or not re.match(_ENDS, after):
        return None
    heading = before[: start.start()].rpartition("\n")[2]
    if heading.endswith(":") and not (re.search(rf"\b(?:{_NOUN}|{_VERB})\b", heading) and _is_meant(heading[:-1])):
        return None
    if re.search(r"(?:^|\n)(?:> )?(?:the )?\[?$", before) and re.match(r"[\])]?[.!]?(?:$|\n)", after):
        return ALONE
    remark = re.split(r"[\n.!]|\b(?:because|since|as|to)\b", after, maxsplit=1)[0]
    return None if re.search(f"{_DENYING}|{_HEDGE}", remark) else BARE


def _is_meant(before: str) -> bool:
    """Whether what comes next is neither supposed, put off nor denied."""
    thought = re.split(_NEW_THOUGHT, before)[-1]
    clause = re.split(r"[,:]|\band\b", thought)[-1]
    return not re.search(f"{_SUPPOSING}|{_LATER}", thought) and not re.search(_DENYING, clause)
