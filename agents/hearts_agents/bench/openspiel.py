"""OpenSpiel's Hearts at its fastest."""

import random

from hearts_agents.bench.race import Work
from hearts_env import HeartsError

try:
    import pyspiel
    from open_spiel.python.observation import make_observation
except ImportError:
    raise HeartsError('the benchmark runs beside OpenSpiel; install it with pip install "open-spiel>=2.0.2"') from None


def python_decisions() -> Work:
    """Random play with an observation written in place. The deal is one shuffle, which spares listing its outcomes."""
    game = pyspiel.load_game("hearts")
    observation = make_observation(game, pyspiel.IIGObservationType(perfect_recall=True))
    deck, rng = list(range(52)), random.Random(0)
    set_from, chance = observation.set_from, rng.random

    def play_hand() -> int:
        state, direction = game.new_initial_state(), rng.randrange(4)
        apply, legal_actions, current_player = state.apply_action, state.legal_actions, state.current_player
        apply(direction)
        rng.shuffle(deck)
        for card in deck:
            apply(card)
        decisions = 64 if direction else 52
        for _ in range(decisions):
            set_from(state, current_player())
            legal = legal_actions()
            apply(legal[int(chance() * len(legal))])
        state.returns()
        return decisions

    return play_hand


def compiled_hands() -> Work:
    """Whole random hands, dealt and played in C++."""
    game, seeds = pyspiel.load_game("hearts"), random.Random(0)
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(4)]

    def play_hand() -> int:
        pyspiel.evaluate_bots(game.new_initial_state(), bots, seeds.getrandbits(31))
        return 1

    return play_hand
