"""Per-seat transitions, returns and advantages for a turn-based rollout."""

from typing import Any, NamedTuple

import numpy as np

from hearts_env.errors import HeartsError
from hearts_env.kernels.credit import link_decisions, walk_back


class Credit(NamedTuple):
    """Each is `[steps, games]`, for the seat that acted at that step."""

    advantages: np.ndarray
    returns: np.ndarray  # Advantages plus values: the critic's target.
    valid: np.ndarray  # False where the rollout ended before the seat's next turn. Leave those steps out of the loss.


class Transitions(NamedTuple):
    """Each is `[steps, games]`, for the seat that acted at that step."""

    reward: np.ndarray  # All that the seat is paid from this action until its next decision.
    next_step: np.ndarray  # The step of that decision, in the same column; −1 if there is none.
    terminal: np.ndarray  # The game was done before the seat's next turn.
    valid: np.ndarray  # False where the rollout ended before either, and on steps that are not the learner's.


def seat_transitions(seats: Any, rewards: Any, done: Any) -> Transitions:
    """Link each decision to the same seat's next, for off-policy methods. The arguments are `seat_credit`'s."""
    seats, rewards, done = _read_rollout(seats, rewards, done)
    reward, next_step, terminal = np.zeros(seats.shape, np.float32), np.full_like(seats, -1), np.zeros_like(done)
    link_decisions(seats, rewards, done, reward, next_step, terminal)
    return Transitions(reward, next_step, terminal, terminal | (next_step >= 0))


def seat_credit(
    seats: Any,
    rewards: Any,
    done: Any,
    values: Any,
    *,
    gamma: float = 1.0,
    gae_lambda: float = 0.95,
    final_values: Any = None,
) -> Credit:
    """Generalised advantage estimation along each seat's own decisions.

    A decision is credited with all that its seat is paid from then until its next one, whoever moves in between.
    `gamma` and `gae_lambda` apply once per decision of that seat. With `gae_lambda=1`, returns are plain sums.

    Args:
        seats: `[steps, games]`, who acted. −1 marks a step that is not the learner's; its rewards still count.
        rewards: `[steps, games, players]`, as `step` returned them for that action.
        done: `[steps, games]`, likewise. True for a truncated game too.
        values: `[steps, games]`, the critic's value for the seat that acted, before it did.
        final_values: `[steps, games, players]`, what each seat still expects where `done` is true: its value of
            `BatchEnv.final_observations()` where the game was truncated, and zero where it ended. By default all zero.
            Leave it out with the `win` reward, which a truncated game pays at once, to its lowest totals.
    """
    seats, rewards, done = _read_rollout(seats, rewards, done)
    values = np.ascontiguousarray(values, np.float32)
    final_values = np.zeros_like(rewards) if final_values is None else np.ascontiguousarray(final_values, np.float32)
    if final_values.shape != rewards.shape:
        raise HeartsError(
            "rewards and final_values must both be [steps, games, players], "
            f"not {rewards.shape} and {final_values.shape}"
        )
    _check_shape("values", values, rewards)
    if not (0 <= gamma <= 1 and 0 <= gae_lambda <= 1):
        raise HeartsError(f"gamma and gae_lambda must be from 0 to 1, not {gamma} and {gae_lambda}")
    moves, games = (
        seat_transitions(seats, rewards + gamma * np.where(done[:, :, None], final_values, 0), done),
        seats.shape[1],
    )
    following = np.where(moves.next_step < 0, -1, games * moves.next_step + np.arange(games))
    advantages = gae(np.where(moves.valid, moves.reward, values), following, values, gamma, gae_lambda)
    return Credit(advantages, advantages + values, moves.valid)


def gae(rewards: np.ndarray, following: np.ndarray, values: np.ndarray, gamma: float, gae_lambda: float) -> np.ndarray:
    """Advantages, in the arrays' shape. `following` is the later flat index of the same seat's next decision, or −1."""
    out = np.empty(values.shape, np.float32)
    walk_back(rewards.ravel(), following.ravel(), values.ravel(), float(gamma), float(gae_lambda), out.ravel())
    return out


def _read_rollout(seats: Any, rewards: Any, done: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    try:
        seats, done = np.ascontiguousarray(seats, np.int64), np.ascontiguousarray(done, bool)
        rewards = np.ascontiguousarray(rewards, np.float32)
    except (TypeError, ValueError, RuntimeError) as error:  # Ragged, or a tensor on another device.
        raise HeartsError(f"seats, rewards and done must be arrays: {error}") from None
    if rewards.ndim != 3:
        raise HeartsError(f"rewards must be [steps, games, players], not {rewards.shape}")
    _check_shape("seats", seats, rewards)
    _check_shape("done", done, rewards)
    if ((seats < -1) | (seats >= rewards.shape[2])).any():
        raise HeartsError(f"seats must be from 0 to {rewards.shape[2] - 1}, or −1")
    return seats, rewards, done


def _check_shape(name: str, array: np.ndarray, rewards: np.ndarray) -> None:
    if array.shape != rewards.shape[:2]:
        raise HeartsError(f"{name} must be [steps, games], {rewards.shape[:2]}, not {array.shape}")
