"""What the belief says of each choice: its chances in this trick, and the hand's chances of losing the lead later.

The policy could learn as much from its rewards, but slowly. The belief learns from the hidden hands themselves.
`compiled/odds.py` is the same for play.
"""

import torch
from torch import Tensor

from hearts_agents.neural.compiled.odds import HAND, LEADS, LOWEST, OVERTAKES, QUEEN, RANK, SURE, TRICK_SIZES, UNSEEN
from hearts_env.cards import QUEEN_OF_SPADES, SPADES


def choice_odds(beliefs: Tensor, suits: Tensor, table: Tensor, cards: Tensor, card_suits: Tensor) -> Tensor:
    """`[choices, odds_size]`, as if each unseen card lay by itself. `card_suits` counts four suits to a decision."""
    # Decisions and choices go last, since torch is slow along a short last axis.
    others, decisions = beliefs.shape[1], beliefs.shape[0]
    hand, unseen = (suits[:, :, first : first + 13].permute(1, 2, 0).contiguous() for first in (HAND, UNSEEN))
    holds = unseen * beliefs.permute(1, 2, 0).contiguous().unflatten(1, (4, 13))  # [others, suits, ranks, decisions]
    lacks = (1 - SURE * holds).log()
    so_far = lacks.cumsum(2)
    none_lower, none_higher = (so_far - lacks).exp(), (so_far[:, :, -1:] - so_far).exp()

    owners, suit, rank = card_suits // 4, card_suits % 4, (5 * cards[:, RANK] + 6).round().long().clamp(0, 12)

    def at(by_card: Tensor, card: Tensor | int) -> Tensor:
        return by_card.flatten(1).index_select(1, card * decisions + owners)

    lower, higher = at(none_lower, 13 * suit + rank), at(none_higher, 13 * suit + rank)
    void, forced = lower * higher, lower * (1 - higher)
    in_spades = at(none_lower, QUEEN_OF_SPADES).masked_fill(rank > QUEEN, 1)
    queen = at(holds, QUEEN_OF_SPADES) * torch.where(suit == SPADES, in_spades, void)

    steps = torch.arange(1, others + 1, device=suits.device)
    trick_size = (table[:, 13 * steps + TRICK_SIZES] * steps).sum(1)
    tops = cards[:, LEADS] + cards[:, OVERTAKES]
    waits = (steps[:, None] + trick_size[owners] <= others) * tops
    takes, lands = tops * (1 - waits * forced).prod(0), (waits * queen).sum(0)
    trick = takes, tops * (1 - waits * (1 - higher)).prod(0), lands, 2 * takes * lands, takes * (waits * void).sum(0)

    # What each suit's lowest card would do if it were led, once this one is gone. A suit that is not held has a 1.
    here, lowest, counted = suit == torch.arange(4, device=suits.device)[:, None], cards[:, LOWEST] > 0, hand.cumsum(1)
    first, second = hand * (counted == 1), hand * (counted == 2)

    def of_lowest(fails: Tensor) -> Tensor:
        now, then = (1 - (fails * place).sum(1).index_select(1, owners) for place in (first, second))
        return torch.where(here & lowest, then, now)

    stuck = of_lowest(1 - (1 - none_lower * (1 - none_higher)).prod(0))  # It would keep the lead.
    master, no_exit = of_lowest(1 - none_higher.prod(0)).prod(0), stuck.prod(0)
    later = (stuck * here).sum(0), stuck.masked_fill(here, 1).prod(0), no_exit, takes * no_exit, 2 - stuck.sum(0) / 2
    in_all = torch.stack([*trick, *later, master, (1 - forced).prod(0), higher.prod(0)])
    return torch.cat([in_all, torch.stack([void, forced, higher, queen], 1).flatten(0, 1)]).T
