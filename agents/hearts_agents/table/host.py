"""One game after another, each kept in the `--record` file when the person leaves it."""

import dataclasses

from hearts_agents.table.sitting import Company, Sitting
from hearts_env import Rules
from hearts_env.records import RecordWriter


class Host:
    def __init__(self, rules: Rules, company: Company, seed: int | None = None, record: str | None = None) -> None:
        self.first_rules, self._company, self._seed = rules, company, seed
        self.sitting = Sitting(rules, company, seed)
        self.writer = None if record is None else RecordWriter(record)
        self._recorded = False

    def new_game(self, rules: Rules) -> None:
        """If the agents cannot play these rules, the present game stays."""
        seed = None if self._seed is None else self._seed + 1
        company = dataclasses.replace(self._company, opponents=self._company.opponents[: rules.players - 1])
        sitting = Sitting(rules, company, seed)
        self.record(leaving=True)
        self.sitting, self._seed, self._recorded = sitting, seed, False

    def record(self, leaving: bool = False) -> None:
        """Write the game once: as soon as it is over, or else when it is left."""
        sitting = self.sitting
        if self.writer and not self._recorded and (leaving or sitting.over):
            self.writer.write(sitting.rules, "game", sitting.hands_to_save(leaving), sitting.players)
            self._recorded = True
