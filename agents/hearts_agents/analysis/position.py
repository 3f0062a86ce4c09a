"""`analyse`: what each choice in one position is worth."""

import dataclasses
from typing import Any

import numpy as np

from hearts_agents.analysis.choices import Analysis, Choice
from hearts_agents.analysis.play_outs import estimate, load_policy, play_out, speed_of
from hearts_agents.evaluation.stats.intervals import SHARES, Bounds
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec
from hearts_agents.runtime.importing import Classes
from hearts_env import HeartsError, View, action_groups
from hearts_env.cards import player_name
from hearts_env.errors import whole_number
from hearts_env.inputs.openings import streams
from hearts_env.render.position import status

MOVES = 140_000  # What the play-outs of one position add up to, unless the deals are given.
FEWEST_DEALS, MOST_DEALS, MAX_DEALS = 32, 2000, 20_000


def analyse(
    view: View,
    seed: int | None = 0,
    *,
    deals: int | None = None,
    policy: AgentSpec | None = None,
    network: Classes = None,
) -> Analysis:
    """Play each real choice out in the same sampled deals, with `policy` in every seat.

    The policy is `expert` unless given. Unless `deals` is given, it takes under a second.

    `deals` may be up to 20,000, and `policy` any agent spec without `reset()`. The chance of winning treats the players
    as equals in later hands. The moon choice is ordered by that chance, since it seldom changes the margin.
    """
    choices = action_groups(view)
    if not choices:
        raise HeartsError(f"{player_name(view.seat)} has no choice to make: {status(view)}")
    player = load_policy(policy, view.rules, network)
    deals = _affordable(view, len(choices), player) if deals is None else whole_number("deals", deals, 2, MAX_DEALS)
    in_a_game = view.episode == "game" or any(view.totals)
    played = play_out(
        dataclasses.replace(view, episode="game") if in_a_game else view,
        np.array([equals[-1] for equals in choices]),
        deals,
        player,
        np.random.default_rng(streams(seed, 1)[0]),
    )
    margins, bounds = played.margins.T, Bounds.of_margins(view.rules)
    wins: Any = [estimate(own, SHARES) for own in played.win_chances.T] if in_a_game else [(None, None)] * len(choices)

    def worth(each: int) -> tuple[float, float]:
        """The moon choice is about the game: only an exact total gives its two sides different margins."""
        margin, win_chance = round(margins[each].mean(), 9), wins[each][0] or 0
        return (win_chance, margin) if view.phase == "moon" else (margin, win_chance)

    order = sorted(range(len(choices)), key=worth, reverse=True)

    def choice(each: int) -> Choice:
        margin, ci95 = estimate(margins[each], bounds)
        behind, behind_ci95 = estimate(margins[order[0]] - margins[each], bounds)
        over = view.phase == "moon"  # No card is left, so its margins are exact.
        decided = in_a_game and over and played.batch.done()[each]
        return Choice(
            actions=choices[each],
            margin=round(margin, 9),
            ci95=0.0 if over else round(ci95, 9),
            behind=round(behind, 9),
            behind_ci95=0.0 if over or each == order[0] else round(behind_ci95, 9),
            win_chance=wins[each][0],
            win_chance_ci95=0.0 if decided else wins[each][1],
        )

    return Analysis(view=view, choices=tuple(map(choice, order)), policy=player.name, deals=deals)


def _affordable(view: View, choices: int, policy: Player) -> int:
    rules = view.rules
    moves_left = rules.players * (rules.hand_size + rules.pass_count * (view.phase == "pass")) - len(view.plays)
    return int(np.clip(speed_of(policy) * MOVES // (choices * max(moves_left, 1)), FEWEST_DEALS, MOST_DEALS))
