"""Saying how to reproduce an agent's failure."""

from hearts_agents.evaluation.matches.deals import Deals
from hearts_agents.players.player import AgentError
from hearts_env import BatchEnv, Rules
from hearts_env.cards import card_code, player_name
from hearts_env.rules import preset_name


class DealError(AgentError):
    """An agent failed in the deal numbered `deal`. The Python in `snippet` rebuilds the position as `view`."""

    def __init__(self, message: str, deal: int = -1, snippet: str = "") -> None:
        super().__init__(message)
        self.deal, self.snippet = deal, snippet


def in_its_deal(error: AgentError, batch: BatchEnv, deals: Deals, number: int) -> DealError:
    snippet = _position(batch, error.row)
    seat = player_name(batch.view(error.row).seat)
    place = f"{deals.unit} {number} of seed {deals.seed}"
    message = (
        f"{error}\nThis was in {place}, with {seat} to act. "
        f"--seed {deals.seed} --first-deal {number} starts there, and this rebuilds the position:\n\n{snippet}"
    )
    return DealError(message, number, snippet)


def _position(batch: BatchEnv, row: int) -> str:
    rules, view, played = batch.rules, batch.view(row), batch.transcripts([row])
    hands = played.decks[0, : rules.players * rules.hand_size].reshape(rules.players, -1).tolist()
    cards = played.actions[0, : view.pick_count + len(view.plays)].tolist()
    opening = f"pass_offset={view.pass_offset}, dealer={view.dealer}"
    if batch.episode == "game":
        opening += f", episode='game', totals={list(view.totals)}"
    return "\n".join(
        [
            "from hearts_env import Game, Rules",
            f"deal = {[_written(hand) for hand in hands]}",
            f"game = Game({_rules_code(rules)}, deal=deal, {opening})",
            f"for card in {_written(cards)!r}.split():",
            "    game.step(card)",
            "",
            "view = game.view(game.turn)",
        ]
    )


def _written(cards: list[int]) -> str:
    return " ".join(map(card_code, cards))


def _rules_code(rules: Rules) -> str:
    name = preset_name(rules)
    return f"Rules.preset({name!r})" if name else f"Rules(**{rules.to_dict()})"
