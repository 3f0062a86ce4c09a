"""Saying how to reproduce an agent's failure."""

from hearts_agents.evaluation.matches.deals import Deals
from hearts_agents.players.player import AgentError
from hearts_env import Rules
from hearts_env.cards import card_code, player_name
from hearts_env.history import plays_at
from hearts_env.rules import preset_name
from hearts_env.tables import Tables


class DealError(AgentError):
    """An agent failed in the deal numbered `deal`. The Python in `snippet` rebuilds the position as `view`."""

    def __init__(self, message: str, deal: int = -1, snippet: str = "") -> None:
        super().__init__(message)
        self.deal, self.snippet = deal, snippet


def in_its_deal(error: AgentError, tables: Tables, deals: Deals, number: int) -> DealError:
    snippet = _position(tables, error.row)
    seat = player_name(int(tables.data["turn"][error.row]))
    place = f"{deals.unit} {number} of seed {deals.seed}"
    message = (
        f"{error}\nThis was in {place}, with {seat} to act. "
        f"--seed {deals.seed} --first-deal {number} starts there, and this rebuilds the position:\n\n{snippet}"
    )
    return DealError(message, number, snippet)


def _position(tables: Tables, row: int) -> str:
    table, rules = tables.data[row], tables.rules
    hands = table["deck"][: rules.players * rules.hand_size].reshape(rules.players, -1).tolist()
    cards = [*table["pick_cards"][: table["pick_count"]].tolist(), *(card for _, card in plays_at(table))]
    opening = f"pass_offset={table['pass_offset']}, dealer={table['dealer']}"
    if tables.episode == "game":
        opening += f", episode='game', totals={table['totals'][: rules.players].tolist()}"
    return "\n".join(
        [
            "from hearts_env import Game, Rules",
            f"deal = {[_written(sorted(hand)) for hand in hands]}",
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
