"""The built-in network: a trunk reads the table, and one small scorer, shared by all cards, rates each legal one."""

from typing import Any

import torch
from torch import Tensor, nn

from hearts_agents.neural.architecture import checked_architecture
from hearts_agents.neural.compiled.odds import odds_size
from hearts_agents.neural.frozen import FrozenNetwork
from hearts_agents.neural.indexing import choices_at, may_look, rounded_up
from hearts_agents.neural.layers import Belief, CardScorer, TableReader
from hearts_agents.neural.network import ILLEGAL_LOGIT, LogitsFn, Network, widened
from hearts_agents.neural.odds import choice_odds
from hearts_env import HeartsError, Rules, observation_layout
from hearts_env.cards import ACTIONS
from hearts_env.kernels.observations.features.choices import CHOICE_SIZE, MOON_FACTS
from hearts_env.kernels.observations.features.hidden import HAND_FACTS
from hearts_env.kernels.observations.features.suits import suit_size
from hearts_env.rules import RulesSpec


class CardNetwork(Network):
    """A policy and a critic over `observation="features"`, for any rules with these players and decks.

    In `version=2` the scorer is given each choice's odds under the belief, and the critic reads the scorer. It needs
    `auxiliary_loss` to be trained too.
    """

    version = 1  # Of one that was pickled before there was another.
    reads_states = merges_equal_cards = has_beliefs = True
    auxiliary_name, auxiliary_stride = "belief", 16  # Neighbouring decisions hide much the same cards.

    def __init__(
        self,
        rules: RulesSpec = "standard",
        *,
        width: int = 128,
        depth: int = 2,
        suit_width: int = 48,
        card_width: int = 64,
        version: int = 1,
        reads_totals: bool = True,
    ) -> None:
        super().__init__()
        checked_architecture(
            width=width, depth=depth, suit_width=suit_width, card_width=card_width, network_version=version
        )
        self.layout, self.reads_totals = observation_layout(rules, "features"), reads_totals
        rules, self.version = self.layout.rules, version
        self.reader = TableReader(rules, width, suit_width)
        self.trunk = nn.ModuleList(nn.Linear(width, width) for _ in range(depth - 1))
        self.scorer = CardScorer(width, suit_width, card_width, odds_size(rules.players - 1) * (version > 1))
        self.critic_table = nn.Linear(width, width)
        self.critic_hidden = nn.Linear(rules.players * HAND_FACTS, width, bias=False)
        nn.init.zeros_(self.critic_hidden.weight)  # So that a critic that never learned from states ignores them.
        self.critic = nn.Linear(width, width // 2)
        self.value = nn.Linear(width // 2, 1)
        self.belief = Belief(rules, width, suit_width)
        if version > 1:
            self.choice_value, self.belief.plain_adam = nn.Linear(card_width // 2, 1, bias=False), False

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "layout" not in state:  # The first release's. Any rules with its players and decks will do.
            players = self.critic_hidden.in_features // HAND_FACTS
            decks = 1 + (self.reader.suit.in_features == suit_size(players, 2))
            rules = Rules(players=players, decks=decks, removed=range(52 % players), opening_lead="dealer_left")
            self.layout = observation_layout(rules, "features")

    @property
    def has_modes(self) -> bool:
        return type(self) is not CardNetwork  # A subclass may add dropout.

    def forward(
        self, observations: Tensor, masks: Tensor | None = None, states: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Logits, `[..., 54]`, and values, `[...]`. Given `states`, the critic sees every hand; the policy never does.

        Equal cards share their choice's probability, among those of them that `masks` allows.
        """
        rows = self._rows(observations, self.layout.size)
        suits, embedding = self._embed(rows)
        critic = self.critic_table(embedding)
        if states is not None:
            facts = self._rows(states, self.layout.state_size)[:, self.layout.slices["hidden_facts"]]
            critic.addmm_(facts.to(critic), self.critic_hidden.weight.T.to(critic))
        values = widened(self.value(self.critic(critic.relu_()).relu_()))
        batch, (logits, of_choices) = observations.shape[:-1], self._score(rows, masks, suits, embedding)
        return logits.view(*batch, ACTIONS), (values + of_choices).view(batch)

    def logits(self, observations: Tensor, masks: Tensor | None = None) -> Tensor:
        rows = self._rows(observations, self.layout.size)
        return self._score(rows, masks, *self._embed(rows))[0].view(*observations.shape[:-1], ACTIONS)

    def log_beliefs(self, observations: Tensor) -> Tensor:
        """`[batch, players − 1, 52]`: the log-probability that an unseen card is with each seat to the left."""
        return self.belief(*self._inputs(self._rows(observations, self.layout.size)))

    def auxiliary_loss(self, observations: Tensor, states: Tensor | None) -> Tensor:
        """The belief's. It shares no weights with the policy or the critic."""
        if states is None:
            raise HeartsError("the belief learns from the hidden hands, so auxiliary_loss needs the states")
        rows = self._rows(observations, self.layout.size), self._rows(states, self.layout.state_size)
        return self.strided_auxiliary_loss(*(each[:: self.auxiliary_stride] for each in rows))

    def strided_auxiliary_loss(self, observations: Tensor, states: Tensor) -> Tensor:
        holders, beliefs = states[:, self.layout.slices["hidden_hands"]], self.log_beliefs(observations)
        return -(beliefs.flatten(1) * holders.clamp(max=1)).sum(1).mean() / 52

    def frozen(self, with_values: bool = False) -> LogitsFn:
        plain = type(self) is CardNetwork and self.device.type == "cpu"  # The kernel knows no subclass's changes.
        return FrozenNetwork(self, with_values) if plain else super().frozen(with_values)

    def _rows(self, batch: Tensor, size: int) -> Tensor:
        if not isinstance(batch, Tensor) or batch.shape[-1:] != (size,):
            found = list(batch.shape) if isinstance(batch, Tensor) else type(batch).__name__
            raise HeartsError(f'CardNetwork reads tensors of [..., {size}] from observation="features", not {found}')
        return batch.reshape(-1, size).to(self.scorer.logit.weight.dtype)

    def _inputs(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        slices = self.layout.slices
        table = rows[:, 0 if self.reads_totals else slices["table"].start : slices["table"].stop]
        return rows[:, slices["suits"]].unflatten(1, (4, -1)), table

    def _embed(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        suits, embedding = self.reader(*self._inputs(rows))
        for layer in self.trunk:
            embedding = embedding + layer(embedding).relu_()
        return suits, embedding

    def _score(self, rows: Tensor, masks: Tensor | None, suits: Tensor, embedding: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and what the choices add to the value, `[decisions, 1]`.

        On a CPU only the choices that exist go through the scorer: about a third of their places.
        """
        choices = rows[:, self.layout.slices["choices"]].unflatten(1, (-1, CHOICE_SIZE))
        numbers = rows[:, self.layout.slices["choice_numbers"]]
        numbers = (numbers if masks is None else numbers * masks.reshape(-1, ACTIONS).bool()).long()
        sharing = widened(rows.new_zeros(rows.shape[0], 1 + choices.shape[1]))
        sharing.scatter_add_(1, numbers, sharing.new_ones(numbers.shape))
        if may_look(rows):
            owners, places = sharing[:, 1:].nonzero(as_tuple=True)
        else:
            every = torch.arange(rows.shape[0] * choices.shape[1], device=rows.device)
            owners, places = every // choices.shape[1], every % choices.shape[1]
        askers = rounded_up(owners)
        cards = choices_at(choices, askers, rounded_up(places))
        suit_numbers = torch.arange(4, dtype=cards.dtype, device=cards.device)
        card_suits = 4 * askers + (cards[:, MOON_FACTS : MOON_FACTS + 4] @ suit_numbers).long()
        if self.version > 1:
            cards = torch.cat([cards, self._odds(rows, cards, card_suits)], 1)
        hidden, at = widened(self.scorer(suits, embedding, cards, card_suits)), (owners, places + 1)

        def read_out(layer: nn.Linear, absent: float) -> Tensor:
            found = hidden.mv(widened(layer.weight[0]))[: owners.shape[0]]  # A CPU's autocast leaves this unrounded.
            return torch.full_like(sharing, absent).index_put_(at, found).masked_fill(sharing == 0, absent)

        scores, value = read_out(self.scorer.logit, ILLEGAL_LOGIT), sharing.new_zeros(1)
        if self.version > 1:
            value = (scores.detach().softmax(1) * read_out(self.choice_value, 0)).sum(1, keepdim=True)
        scores = scores - sharing.clamp(min=1).log()
        if rows.is_cpu:
            return scores.gather(1, numbers), value
        return scores[torch.arange(len(rows), device=rows.device)[:, None], numbers], value  # As in `take`.

    @torch.no_grad()
    def _odds(self, rows: Tensor, cards: Tensor, card_suits: Tensor) -> Tensor:
        """No gradient flows back, since the belief is to be true and not to please the policy."""
        beliefs = self.log_beliefs(rows).exp()
        suits, table = self._inputs(rows)[0], rows[:, self.layout.slices["table"]]
        return choice_odds(beliefs, widened(suits), widened(table), widened(cards), card_suits).to(cards)
