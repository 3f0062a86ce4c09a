"""Self-play PPO in JAX on `BatchEnv`. One perceptron plays every seat. It needs `pip install jax optax`.

python examples/jax_ppo.py --iterations 500
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import tyro

from hearts_agents import evaluate
from hearts_env import BatchEnv, View, encode, seat_credit

Layers = list[tuple[jax.Array, jax.Array]]
Rollout = dict[str, np.ndarray]
GAMES, STEPS, MINIBATCHES, WIDTH = 128, 64, 8, 128
CLIP, GAE_LAMBDA, ENTROPY_BONUS = 0.2, 0.9, 0.02
REWARD_SCALE = 13  # The queen's points. It keeps the critic's targets near 1.
OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(1e-3))


def first_layers(rng: np.random.Generator, size: int) -> Layers:
    shapes = [(size, WIDTH, 1.0), (WIDTH, WIDTH, 1.0), (WIDTH, 55, 0.1)]
    return [(jnp.array(rng.normal(0, gain * ins**-0.5, (ins, outs))), jnp.zeros(outs)) for ins, outs, gain in shapes]


@jax.jit
def forward(layers: Layers, observations: jax.Array, masks: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Log-probabilities and values. The mask is finite, since −inf would make the entropy's gradient NaN."""
    hidden = observations
    for weights, bias in layers[:-1]:
        hidden = jax.nn.relu(hidden @ weights + bias)
    out = hidden @ layers[-1][0] + layers[-1][1]
    return jax.nn.log_softmax(jnp.where(masks, out[:, :54], -1e9)), out[:, 54]


def collect(layers: Layers, batch: BatchEnv) -> Rollout:
    """A row for each game at each step. The shapes never change, so nothing is compiled twice."""
    step, rows = batch.last(), []
    for _ in range(STEPS):
        log_policy, values = map(np.asarray, forward(layers, step.observation, step.action_mask))
        actions = batch.draw_actions(np.exp(log_policy))
        seen, step = (step.observation, step.action_mask, step.seat), batch.step(actions)
        rows.append((*seen, actions, log_policy[batch.rows, actions], values, step.rewards / REWARD_SCALE, step.done))
    observations, masks, seats, actions, log_probs, values, rewards, done = map(np.stack, zip(*rows, strict=True))
    # A seat is often paid on another's turn, so GAE over consecutive steps would credit the wrong player.
    credit = seat_credit(seats, rewards, done, values, gae_lambda=GAE_LAMBDA)
    grids = {"observations": observations, "masks": masks, "actions": actions, "log_probs": log_probs}
    return {name: grid.reshape(-1, *grid.shape[2:]) for name, grid in (grids | credit._asdict()).items()}


def loss(layers: Layers, rows: Rollout) -> jax.Array:
    log_policy, values = forward(layers, rows["observations"], rows["masks"])
    ratio = jnp.exp(jnp.take_along_axis(log_policy, rows["actions"][:, None], 1)[:, 0] - rows["log_probs"])
    advantages = jax.nn.standardize(rows["advantages"], where=rows["valid"])
    gain = jnp.minimum(ratio * advantages, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * advantages)
    entropy = -(jnp.exp(log_policy) * log_policy).sum(1)
    return (0.5 * (values - rows["returns"]) ** 2 - gain - ENTROPY_BONUS * entropy).mean(where=rows["valid"])


@jax.jit
def update(layers: Layers, state: optax.OptState, rows: Rollout) -> tuple[Layers, optax.OptState]:
    changes, state = OPTIMISER.update(jax.grad(loss)(layers, rows), state)
    return optax.apply_updates(layers, changes), state


class JaxAgent:
    """The perceptron's likeliest move, for `evaluate`."""

    def __init__(self, layers: Layers) -> None:
        self.layers = layers

    def act(self, view: View) -> int:
        mask = np.isin(np.arange(54), view.legal_actions)
        return int(np.argmax(np.asarray(forward(self.layers, encode(view)[None], mask[None])[0])))


def train(iterations: int, seed: int = 0, rules: str = "standard") -> JaxAgent:
    rng, batch = np.random.default_rng(seed), BatchEnv(GAMES, rules, seed=seed)
    batch.reset()
    layers = first_layers(rng, batch.layout.size)
    state = OPTIMISER.init(layers)
    for _ in range(iterations):
        rollout = collect(layers, batch)
        for rows in rng.permutation(GAMES * STEPS).reshape(MINIBATCHES, -1):
            layers, state = update(layers, state, {name: array[rows] for name, array in rollout.items()})
    return JaxAgent(layers)


def main(iterations: int = 500, seed: int = 0) -> None:
    """Train, and then play against two scripted players."""
    for result in evaluate(train(iterations, seed), ["random", "ducker"], deals=300).results:
        print(f"Against {result.opponent}: {result.margin:+.2f} ± {result.ci95:.2f} points a hand")


if __name__ == "__main__":
    tyro.cli(main)
