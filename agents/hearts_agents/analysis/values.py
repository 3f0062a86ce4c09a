"""`action_values`: what each choice is worth, in all the games of a batch."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from hearts_agents.evaluation.stats.intervals import SHARES, Bounds, ci95s
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec, spec_name
from hearts_agents.runtime.importing import Classes
from hearts_agents.search import play_outs
from hearts_agents.seating.batch_agent import a_batch
from hearts_agents.seating.loading import load_player
from hearts_env import BatchEnv, HeartsError, Rules
from hearts_env.cards import ACTIONS
from hearts_env.errors import one_of, whole_number
from hearts_env.inputs.openings import streams

MAX_DEALS, MAX_SAMPLES = 20_000, 10**9  # For a game, and for all of them.
DEALS_AT_ONCE = 4096


class ActionValues(NamedTuple):
    """Each is `[games, 54]` float32, for the seat to act, and NaN for an illegal action. Equal cards share a value."""

    values: np.ndarray  # The margin for this hand.
    ci95: np.ndarray  # The half-width of its 95% interval, which allows for an unseen rare deal; NaN from one.
    win_chances: np.ndarray | None = None  # Of the game. Only for whole games that are played out.
    win_ci95: np.ndarray | None = None


def action_values(
    batch: BatchEnv,
    games: Any = None,
    policy: AgentSpec = "expert",
    deals: int = 64,
    seed: int | None = 0,
    *,
    leaf: Literal["play_out", "critic"] | Callable[[BatchEnv, np.ndarray], Any] = "play_out",
    network: Classes = None,
) -> ActionValues:
    """Monte Carlo action values (Q-values): each choice is made in the same sampled deals, and the policy plays on.

    It reads only what each seat to act knows, and leaves the batch as it is. A finished game's row is all NaN.

    Args:
        policy: any agent spec without `reset()`. It plays every seat, and the deals follow its belief, if it has one.
        deals: for each game, up to 20,000.
        leaf: what values a position. `"play_out"` plays to the end of the hand. `"critic"` plays to the seat's next
            choice and asks the policy's critic, which is quicker and less noisy, but has the critic's bias. A function
            `leaf(batch, seats)` is given the games just after the choice, and returns each seat's margin.
    """
    asked, deals = a_batch(batch).numbers(games), whole_number("deals", deals, 1, MAX_DEALS)
    if len(asked) * deals > MAX_SAMPLES:
        raise HeartsError(
            f"{len(asked):,} games with {deals:,} deals each are over the limit of {MAX_SAMPLES:,} in all"
        )
    player, seeds = load_policy(policy, batch.rules, network), streams(seed, len(asked))[:, 0]
    valued, bounds = _leaf(leaf, player), [Bounds.of_margins(batch.rules), SHARES]
    columns = 1 + (batch.episode == "game" and isinstance(leaf, str) and one_of("leaf", leaf, _LEAVES) == "play_out")
    out = np.full((columns, 2, len(asked), ACTIONS), np.nan, np.float32)
    playing, size = np.flatnonzero(np.isin(asked, batch.playing(asked))), max(DEALS_AT_ONCE // deals, 1)
    for part in (playing[first : first + size] for first in range(0, len(playing), size)):
        wanted = play_outs.choices_at(batch, rows := asked[part])
        found = samples(batch, rows, wanted, player, deals, seeds[part].tolist(), valued)
        for column, by_deal, limits in zip(out, found, bounds, strict=False):
            both = np.full((2, *wanted.shape), np.nan)
            both[0, wanted] = (by_choice := by_deal[:, wanted].astype(float)).mean(axis=0)
            both[1, wanted] = ci95s(by_choice, limits) if deals > 1 else np.nan
            column[:, part] = [play_outs.shared_out(each, batch, rows) for each in both]
    return ActionValues(*out.reshape(2 * columns, len(asked), ACTIONS))


def samples(
    batch: BatchEnv,
    rows: np.ndarray,
    wanted: np.ndarray,
    policy: Player,
    deals: int,
    seeds: list[int],
    leaf: play_outs.Leaf,
) -> np.ndarray:
    """`[the leaf's columns, deals, rows, 54]`. An action's do not depend on which others are wanted."""
    worlds = play_outs.sample_deals(batch, rows, deals, policy, play_outs.beliefs_at(batch, rows, policy), seeds)
    return (
        play_outs.outcomes(worlds, wanted.repeat(deals, axis=0), leaf)
        .reshape(-1, len(rows), deals, ACTIONS)
        .swapaxes(1, 2)
    )


def load_policy(spec: AgentSpec | None, rules: Rules, network: Classes = None) -> Player:
    """Who plays every seat in the play-outs."""
    policy = load_player(spec := "expert" if spec is None else spec, 0, network)
    policy.name = spec_name(spec)
    policy.check_rules(rules)
    if hasattr(spec, "named_modules") and policy.thread_safe:  # Its weights hold still meanwhile, so a copy may play.
        vars(policy)["live"] = False
    return play_outs.for_play_outs(policy, "analysis", policy.name)


_LEAVES = {"play_out": play_outs.played_out, "critic": play_outs.by_critic}


def _leaf(leaf: Any, policy: Player) -> play_outs.Leaf:
    if not callable(leaf):
        return _LEAVES[one_of("leaf", leaf, _LEAVES)](policy)

    def checked(forks: BatchEnv, seats: np.ndarray) -> np.ndarray:
        answer = leaf(forks, seats)
        values = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer, float)
        if values.shape != seats.shape or not np.isfinite(values).all():
            raise HeartsError(
                f"leaf must return a finite number for each of {len(seats)} games, and gave {list(values.shape)}, "
                f"of which {np.isfinite(values).sum()} are finite"
            )
        return values[:, None]

    return checked
