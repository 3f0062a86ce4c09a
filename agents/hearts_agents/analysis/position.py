"""`analyse`: what each choice in one position is worth."""

import dataclasses

import numpy as np

from hearts_agents.analysis.choices import Analysis, Choice
from hearts_agents.analysis.values import MAX_DEALS, load_policy, samples
from hearts_agents.evaluation.stats.intervals import SHARES, Bounds, ci95s
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec
from hearts_agents.runtime.importing import Classes
from hearts_agents.scripted import ScriptedAgent
from hearts_agents.search.play_outs import choices_at, played_out
from hearts_env import BatchEnv, HeartsError, View, action_groups
from hearts_env.cards import player_name
from hearts_env.errors import whole_number
from hearts_env.inputs.openings import streams
from hearts_env.render.position import status

MOVES = 7000  # What the play-outs of one choice add up to, unless the deals are given.
FEWEST_DEALS, MOST_DEALS = 32, 1000
SCRIPT_SPEED = 8  # A scripted policy gets so many times the deals that a network does, in about the same time.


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

    `deals` may be up to 20,000, and `policy` any agent spec without `reset()`. With totals, the choices are ordered by
    the chance of winning the game, which treats the players as equals in later hands.
    """
    choices = action_groups(view)
    if not choices:
        raise HeartsError(f"{player_name(view.seat)} has no choice to make: {status(view)}")
    BatchEnv.from_view(view, 1, seed=0)  # Which refuses a view that no deal fits.
    player, batch, actions = load_policy(policy, view.rules, network), position(view), [each[-1] for each in choices]
    deals = usual_deals(view, player) if deals is None else whole_number("deals", deals, 2, MAX_DEALS)
    found = samples(
        batch, batch.rows, choices_at(batch, batch.rows), player, deals, [seed_of(view, seed)], played_out(player)
    )
    by_deal = found[:, :, 0, actions].astype(float)
    means = by_deal.mean(axis=1).round(6)
    order = np.lexsort(-means)
    gaps, bounds = by_deal[0][:, order[:1]] - by_deal[0], Bounds.of_margins(view.rules)
    inexact = view.phase != "moon"  # Then no card is left.
    ci95, behind_ci95 = ci95s(by_deal[0], bounds) * inexact, ci95s(gaps, bounds) * inexact
    behind_ci95[order[0]] = 0
    unclear = (abs(gaps.mean(axis=0)) <= behind_ci95) & (behind_ci95 > 0)
    wins: list[tuple[float | None, float | None]] = [(None, None)] * len(choices)
    if batch.episode == "game":
        spread = ci95s(by_deal[1], SHARES) * (inexact | (np.ptp(by_deal[1], axis=0) > 0))
        wins = list(zip(means[1].tolist(), spread.tolist(), strict=True))
        lost = by_deal[1][:, order[:1]] - by_deal[1]
        doubt = ci95s(lost, SHARES.of_gaps) * (spread + spread[order[0]] > 0)
        unclear = np.where(lost.any(axis=0), lost.mean(axis=0) < doubt, unclear)

    def choice(each: int) -> Choice:
        return Choice(
            actions=choices[each],
            margin=float(means[0, each]),
            ci95=float(ci95[each]),
            behind=float(means[0, order[0]] - means[0, each]),
            behind_ci95=float(behind_ci95[each]),
            win_chance=wins[each][0],
            win_chance_ci95=wins[each][1],
            unclear=bool(unclear[each]),
        )

    return Analysis(view=view, choices=tuple(map(choice, order)), policy=player.name, deals=deals)


def position(view: View) -> BatchEnv:
    return BatchEnv.of_view(dataclasses.replace(view, episode="game") if any(view.totals) else view)


def seed_of(view: View, seed: int | None) -> int:
    """From the position alone, so that a move has the same deals in an analysis and in any review."""
    return int(np.random.default_rng([streams(seed, 1)[0, 0], view.seat, len(view.plays), *view.hand]).integers(2**63))


def usual_deals(view: View, policy: Player, effort: float = 1) -> int:
    rules = view.rules
    moves_left = rules.players * (rules.hand_size + rules.pass_count * (view.phase == "pass")) - len(view.plays)
    effort *= 1 + (view.episode == "game" or any(view.totals))  # A small chance of winning takes more deals to show.
    deals = effort * speed_of(policy) * np.clip(MOVES // max(moves_left, 1), FEWEST_DEALS, MOST_DEALS)
    return int(np.clip(deals, 2, MAX_DEALS))


def speed_of(policy: Player) -> int:
    return SCRIPT_SPEED if isinstance(policy, ScriptedAgent) else 1
