"""To and from OpenSpiel's `hearts`: rules, positions, cards and players."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from hearts_agents.players.player import Player, probabilities
from hearts_agents.players.specs import AgentSpec, spec_name
from hearts_agents.seating.loading import load
from hearts_env import Game, HeartsError, IllegalActionError, Rules, View, parse_card
from hearts_env.cards import ACTIONS
from hearts_env.errors import suggestion, whole_number
from hearts_env.inputs.actions import read_action, why_illegal
from hearts_env.inputs.openings import streams
from hearts_env.rules import RulesSpec, as_rules

try:
    import pyspiel
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "OpenSpiel is not installed; add the `openspiel` extra, or run: pip install open-spiel", name="pyspiel"
    ) from error

__all__ = ["AgentBot", "to_action", "to_card", "to_flags", "to_game", "to_rules", "to_state"]

# Each flag's rule, and that rule's value when the flag is off and on.
_FLAGS: dict[str, tuple[str, Any, Any]] = {
    "pass_cards": ("pass_offsets", (0,), (1, 3, 2, 0)),
    "no_pts_on_first_trick": ("points_on_first_trick", True, False),
    "can_lead_any_club": ("opening_lead", "lowest_club", "any_club"),
    "jd_bonus": ("card_points", {}, {"JD": -10}),
    "avoid_all_tricks_bonus": ("no_trick_bonus", 0, -5),
    "qs_breaks_hearts": ("queen_breaks_hearts", "never", "always"),
    "must_break_hearts": ("must_break_hearts", False, True),
    "can_lead_hearts_instead_of_qs": ("lead_hearts_instead_of_queen", False, True),
}
_BETWEEN_HANDS = ("target_score", "pass_offsets", "ties", "max_hands")  # OpenSpiel plays one hand.
_FIRST_MOVE = 53  # In a history, after the pass direction and the deal.
_DEALER = 3  # OpenSpiel has none, and gives seat 0 the first card.


def to_card(action: int) -> int:
    """Our number for OpenSpiel's card. It counts by rank first, and we by suit."""
    rank, suit = divmod(whole_number("OpenSpiel's action", action, 0, 51), 4)
    return 13 * suit + rank


def to_action(card: int | str) -> int:
    """OpenSpiel's number for our card."""
    suit, rank = divmod(parse_card(card), 13)
    return 4 * rank + suit


def to_rules(flags: Mapping[str, bool]) -> Rules:
    """The rules that equal OpenSpiel's flags, such as `game.get_parameters()`. Those left out have their defaults."""
    for flag in flags:
        if flag not in _FLAGS:
            raise HeartsError(f"OpenSpiel's hearts has no flag {flag!r}; {suggestion(flag, _FLAGS)}")
    changes = {field: on if flags[flag] else off for flag, (field, off, on) in _FLAGS.items() if flag in flags}
    return Rules.preset("openspiel", **changes)


def to_flags(rules: RulesSpec) -> dict[str, bool]:
    """The flags for `pyspiel.load_game("hearts", flags)` under which a hand goes as it does under these rules."""
    rules = as_rules(rules)
    flags = {flag: getattr(rules, field) != off for flag, (field, off, _) in _FLAGS.items()}
    flags["pass_cards"] = any(rules.pass_offsets)
    nearest = to_rules(flags)
    for field in (field.name for field in dataclasses.fields(rules) if field.name not in _BETWEEN_HANDS):
        ours = getattr(rules, field)
        if ours != getattr(nearest, field) and (field, ours) != ("moon", "choose"):  # A single hand always adds.
            raise HeartsError(f"OpenSpiel cannot play {field}={ours!r}; the preset 'openspiel' has its rules")
    return flags


def to_game(state: "pyspiel.State") -> Game:
    """The same position, as a game of one hand."""
    if not isinstance(state, pyspiel.State) or state.get_game().get_type().short_name != "hearts":
        raise HeartsError("expected a state of OpenSpiel's game 'hearts'")
    history, flags = state.history(), state.get_game().get_parameters()
    if len(history) < _FIRST_MOVE:
        raise HeartsError("the state's cards are not all dealt yet")
    offset, dealt = history[0], [to_card(action) for action in history[1:_FIRST_MOVE]]
    flags["pass_cards"] |= offset != 0  # Chance offers all directions, and OpenSpiel obeys it, whatever the flag says.
    game = Game(to_rules(flags), deal=[dealt[seat::4] for seat in range(4)], pass_offset=offset, dealer=_DEALER)
    for action in history[_FIRST_MOVE:]:
        game.step(to_card(action))
    return game


def to_state(game: Game) -> "pyspiel.State":
    """The hand in play, or once the game is done its last, as an OpenSpiel state. Totals are left behind."""
    state = pyspiel.load_game("hearts", to_flags(game.rules)).new_initial_state()
    if game.episode == "game" and game.rules.moon == "choose":
        raise HeartsError("OpenSpiel cannot play moon='choose' in a whole game: its moons always add")
    if game.done:
        last = game.history[-1]
        offset, deal, moves = last.pass_offset, np.array(last.deal), np.array(last.actions)
    else:
        played = game.transcript()
        offset, deal, moves = game.view(0).pass_offset, played.decks.reshape(4, -1), played.actions[played.actions >= 0]
    state.apply_action(offset)
    for card in (*deal.T.ravel(), *moves):
        state.apply_action(to_action(card))
    return state


class AgentBot(pyspiel.Bot):
    """Any agent spec as a bot for one seat. It is shown that seat's `View` only, though a state has every hand.

    Its policy is the one that it plays from. An agent's `probabilities` need not be that: PPO's network plays its best
    move. Then the policy is certain of that move, unless `sample` has the bot draw from those probabilities.
    `get_policy` and `step_with_policy` report it.
    """

    def __init__(self, agent: AgentSpec, seed: int | None = None, *, sample: bool = False) -> None:
        super().__init__()
        self.agent, self._name = load(agent, seed), spec_name(agent)
        if sample and not hasattr(self.agent, "probabilities"):
            raise HeartsError(f"sample=True needs an agent with probabilities(view), and {self._name} has none")
        self._rng = np.random.default_rng(streams(seed, 1)[0]) if sample else None
        self._mixed = sample or getattr(self.agent, "draws_moves", False)
        self._in_episode = False
        self._announced: tuple[View, int] | None = None  # An agent that is asked again might choose another move.

    def restart(self) -> None:
        self._in_episode, self._announced = False, None

    def restart_at(self, state: "pyspiel.State") -> None:
        self.restart()

    def step(self, state: "pyspiel.State") -> int:
        card = self._choose(self._view(state))
        self._announced = None
        return to_action(card)

    def provides_policy(self) -> bool:
        return isinstance(self.agent, Player) or hasattr(self.agent, "probabilities")

    def get_policy(self, state: "pyspiel.State") -> list[tuple[int, float]]:
        view = self._view(state)
        if self._mixed:
            chances = self._chances(view)
        else:
            self._announced = view, self._choose(view)
            chances = np.eye(ACTIONS)[self._announced[1]]
        return [(action, float(chances[to_card(action)])) for action in state.legal_actions()]

    def step_with_policy(self, state: "pyspiel.State") -> tuple[list[tuple[int, float]], int]:
        return self.get_policy(state), self.step(state)

    def _choose(self, view: View) -> int:
        if self._announced is not None and self._announced[0] == view:
            return self._announced[1]
        if self._rng is not None:
            return int(self._rng.choice(ACTIONS, p=self._chances(view)))
        action = read_action(self.agent.act(view))
        if action not in view.legal_actions:  # OpenSpiel would take many an illegal card without a word.
            raise IllegalActionError(f"{self._name} played illegally: {why_illegal(view, action)}")
        return action

    def _chances(self, view: View) -> np.ndarray:
        given, legal = probabilities(self.agent, view), list(view.legal_actions)
        if given.shape != (ACTIONS,) or (given < 0).any() or not abs(given[legal].sum() - 1) < 1e-3:
            raise HeartsError(f"{self._name} must give {ACTIONS} probabilities that add up to 1 over the legal actions")
        chances = np.zeros(ACTIONS)
        chances[legal] = given[legal] / given[legal].sum()
        return chances

    def _view(self, state: "pyspiel.State") -> View:
        game = to_game(state)
        if game.turn is None:
            raise HeartsError("the hand is over")
        if not self._in_episode and hasattr(self.agent, "reset"):
            self.agent.reset()
        self._in_episode = True
        return game.view(game.turn)
