"""A hand of any `Rules` as an OpenSpiel game, and any agent as a policy in it."""

import json
from collections import Counter
from typing import Any, Self

import numpy as np
from open_spiel.python.policy import Policy

from hearts_agents.adapters.openspiel import pyspiel
from hearts_agents.players.mixture import members_within
from hearts_agents.players.specs import AgentSpec
from hearts_agents.runtime.importing import Classes
from hearts_agents.seating.loading import load_player
from hearts_env import BatchEnv, Game, HeartsError, Rules, encode, observation_layout
from hearts_env.cards import ACTIONS, action_code
from hearts_env.layout import Observation, hand_swing
from hearts_env.rewards import margins
from hearts_env.rules import MAX_PLAYERS, RulesSpec, as_rules, preset_name

__all__ = ["AgentPolicy", "load_game"]

_CUSTOM = "json_"  # Before the rules in hexadecimal, since a game's string cannot hold commas or brackets.
_TYPE = pyspiel.GameType(
    short_name="hearts_env",
    long_name="Hearts, in any variant",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_PLAYERS,
    min_num_players=3,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification={"rules": "standard"},
)


def load_game(rules: RulesSpec = "standard") -> "HeartsGame":
    """One hand as a `pyspiel.Game`, with our actions, and margins as returns. The last seat deals.

    Chance picks the pass offset, and then gives each card in turn to a seat, or as the number after the last seat, to
    the leftovers. Information state strings have perfect recall. Their tensors are the `"history"` observation, and
    observation tensors are `"summary"`. Once this module is imported, `pyspiel.load_game("hearts_env(rules=mini)")`
    works too.
    """
    name = preset_name(rules := as_rules(rules)) or _CUSTOM + json.dumps(rules.to_dict()).encode().hex()
    return pyspiel.load_game(_TYPE.short_name, {"rules": name})


class HeartsGame(pyspiel.Game):
    def __init__(self, params: dict[str, str] | None = None) -> None:
        name = (params or {}).get("rules", "standard")
        rules = as_rules(json.loads(bytes.fromhex(name.removeprefix(_CUSTOM))) if name.startswith(_CUSTOM) else name)
        info = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=rules.players + 1,
            num_players=rules.players,
            min_utility=-float(hand_swing(rules)),
            max_utility=float(hand_swing(rules)),
            utility_sum=0.0,
            max_game_length=rules.players * (rules.pass_count * any(rules.pass_offsets) + rules.hand_size),
        )
        super().__init__(_TYPE, info, {"rules": name})
        self.rules = rules

    def new_initial_state(self) -> "HeartsState":
        return HeartsState(self)

    def max_chance_nodes_in_history(self) -> int:
        return 1 + len(self.rules.deck)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "Observer":
        seen = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if params or not seen.public_info or seen.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise HeartsError("hearts_env has observers only of all that one seat knows, and they take no parameters")
        return Observer(self.rules, "history" if seen.perfect_recall else "summary")


class _Hand(Game):
    def __deepcopy__(self, _: Any) -> Self:
        """OpenSpiel clones a state at every node."""
        return self.copy()


class HeartsState(pyspiel.State):
    def __init__(self, game: HeartsGame) -> None:
        super().__init__(game)
        self.hand: Game | None = None  # Once the cards are dealt.

    @property
    def rules(self) -> Rules:
        return self.get_game().rules

    def current_player(self) -> int:
        if self.hand is None:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.hand.turn is None else self.hand.turn

    def is_terminal(self) -> bool:
        return self.hand is not None and self.hand.done

    def chance_outcomes(self) -> list[tuple[int, float]]:
        rules, history = self.rules, self.history()
        places = Counter(dict.fromkeys(range(rules.players), rules.hand_size) | {rules.players: rules.leftover_count})
        ways = places - Counter(history[1:]) if history else Counter(rules.pass_offsets)
        return [(outcome, count / ways.total()) for outcome, count in sorted(ways.items())]

    def _legal_actions(self, _player: int) -> list[int]:
        return list(self.hand.legal_actions()) if self.hand else []

    def _apply_action(self, action: int) -> None:
        if self.hand:
            self.hand.step(action)
        elif self.move_number() == len((rules := self.rules).deck):
            offset, holders = self.history()[0], [*self.history()[1:], action]
            deal = [np.compress(np.equal(holders, seat), rules.deck).tolist() for seat in range(rules.players)]
            self.hand = _Hand(rules, seed=0, deal=deal, pass_offset=offset, dealer=rules.players - 1)

    def _action_to_string(self, player: int, action: int) -> str:
        return f"chance {action}" if player == pyspiel.PlayerId.CHANCE else action_code(action)

    def returns(self) -> list[float]:
        rules = self.rules
        return margins(np.array(self.hand.totals if self.hand else [0] * rules.players), rules).tolist()

    def __str__(self) -> str:
        return " ".join(map(str, self.history()))


class Observer:
    def __init__(self, rules: Rules, observation: Observation) -> None:
        self._observation = observation
        self.tensor = np.zeros(observation_layout(rules, observation).size, np.float32)
        self.dict = {observation: self.tensor}

    def set_from(self, state: HeartsState, player: int) -> None:
        self.tensor[:] = encode(state.hand.view(player), self._observation) if state.hand else 0

    def string_from(self, state: HeartsState, player: int) -> str:
        if not state.hand:
            return f"seat {player}, dealing"
        view = state.hand.view(player)
        first = 1 + len(view.rules.deck) + player * view.rules.pass_count
        piles = {"hand": view.hand, "passed": state.history()[first : first + len(view.passed)]}  # In the order picked.
        piles |= {"received": view.received, "leftovers": view.leftovers}
        known = [f"{name} {' '.join(map(action_code, cards))}" for name, cards in piles.items() if cards]
        plays = " ".join(f"{seat}:{action_code(card)}" for seat, card in view.plays)
        return ", ".join(
            [f"seat {player}", f"offset {view.pass_offset}", *known, f"turn {view.turn}", f"plays {plays}"]
        )


class AgentPolicy(Policy):
    """Any agent spec as a policy for every seat of a game from `load_game`.

    It is the policy as played, so a greedy network is certain of its move; `sampled+` gives its probabilities.
    """

    def __init__(self, game: HeartsGame, agent: AgentSpec, *, network: Classes = None) -> None:
        if not isinstance(game, HeartsGame):
            raise HeartsError("AgentPolicy needs a game from load_game; in OpenSpiel's own hearts, use AgentBot")
        super().__init__(game, list(range(game.num_players())))
        (player := load_player(agent, 0, network)).check_rules(game.rules)
        self._members = members_within(player)

    def action_probabilities(self, state: HeartsState, player_id: int | None = None) -> dict[int, float]:
        if not state.hand or (seat := state.hand.turn) is None:
            raise HeartsError("no seat is to act in this state")
        played, chances = state.hand.transcript(), np.zeros(ACTIONS)
        for member, weight in self._members:  # Each by how likely it was to make the seat's moves so far.
            recalls = member.has_memory or len(self._members) > 1
            batch = BatchEnv.replay(played, state.rules, seed=0, moves=0 if recalls else None)
            (member := member.fresh(np.random.default_rng(0))).start(batch, batch.rows, np.array([seat]))
            for action in played.actions[played.actions >= 0] if recalls else ():
                if batch.turns()[0] == seat:
                    weight *= max(member.policy_at(batch, batch.rows)[0, action], 1e-12)
                batch.move([action])
            chances += weight * member.policy_at(batch, batch.rows)[0]
        return {action: float(chances[action] / chances.sum()) for action in state.legal_actions()}


pyspiel.register_game(_TYPE, HeartsGame)
