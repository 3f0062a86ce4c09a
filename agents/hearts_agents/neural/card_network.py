"""The built-in network: a trunk reads the table, and one small scorer, shared by all cards, rates each legal one."""

from typing import Any

import torch
from torch import Tensor, nn

from hearts_agents.neural.architecture import checked_architecture
from hearts_agents.neural.frozen import FrozenNetwork
from hearts_agents.neural.layers import Belief, TableReader
from hearts_agents.neural.network import ILLEGAL_LOGIT, LogitsFn, Network, widened
from hearts_env import HeartsError, Rules, observation_layout
from hearts_env.cards import ACTIONS
from hearts_env.kernels.observations.features.choices import CHOICE_SIZE, MOON_FACTS
from hearts_env.kernels.observations.features.hidden import HAND_FACTS
from hearts_env.kernels.observations.features.suits import suit_size
from hearts_env.rules import RulesSpec

_USUAL = checked_architecture()


class CardScorer(nn.Module):
    """The table and the card's suit shift and scale what is known of the card. Without the scale it learns slower."""

    def __init__(self, width: int, suit_width: int, card_width: int) -> None:
        super().__init__()
        self.table_shift, self.table_scale = nn.Linear(width, card_width), nn.Linear(width, card_width)
        self.suit_shift, self.suit_scale = (nn.Linear(suit_width, card_width, bias=False) for _ in range(2))
        self.card, self.scaled_card = (nn.Linear(CHOICE_SIZE, card_width, bias=False) for _ in range(2))
        self.hidden = nn.Linear(card_width, card_width // 2)
        self.logit = nn.Linear(card_width // 2, 1, bias=False)
        with torch.no_grad():
            self.logit.weight *= 0.1
            # Single hands never reach these weights, so a later tuning on whole games starts with no bias.
            self.card.weight[:, :MOON_FACTS] = self.scaled_card.weight[:, :MOON_FACTS] = 0

    def forward(self, suits: Tensor, embedding: Tensor, cards: Tensor, card_suits: Tensor) -> Tensor:
        if _may_look(cards):  # Only about half of the suits have a choice in them. A GPU would wait to learn which.
            asked, places = card_suits.unique_consecutive(return_inverse=True)
        else:
            asked, places = torch.arange(suits.shape[0], device=suits.device), card_suits
        suits, owners = _take(suits, asked), asked // 4

        def effect(of_table: nn.Linear, of_suit: nn.Linear) -> Tensor:
            by_suit = _take(of_table(embedding), owners)
            return _take(by_suit.addmm_(suits.to(by_suit), of_suit.weight.T.to(by_suit)), places)

        shift, scale = effect(self.table_shift, self.suit_shift), effect(self.table_scale, self.suit_scale)
        mixed = (
            shift.addmm_(cards.to(shift), self.card.weight.T.to(shift)).add_(scale * self.scaled_card(cards)).relu_()
        )
        return self.logit(self.hidden(mixed).relu_()).squeeze(1)


class CardNetwork(Network):
    """A policy and a critic over `observation="features"`, for any rules with these players and decks."""

    reads_states = merges_equal_cards = has_beliefs = True
    auxiliary_name, auxiliary_stride = "belief", 16  # Neighbouring decisions hide much the same cards.

    def __init__(
        self,
        rules: RulesSpec = "standard",
        *,
        width: int = _USUAL.width,
        depth: int = _USUAL.depth,
        suit_width: int = _USUAL.suit_width,
        card_width: int = _USUAL.card_width,
        reads_totals: bool = True,
    ) -> None:
        super().__init__()
        checked_architecture(width=width, depth=depth, suit_width=suit_width, card_width=card_width)
        self.layout, self.reads_totals = observation_layout(rules, "features"), reads_totals
        rules = self.layout.rules
        self.reader = TableReader(rules, width, suit_width)
        self.trunk = nn.ModuleList(nn.Linear(width, width) for _ in range(depth - 1))
        self.scorer = CardScorer(width, suit_width, card_width)
        self.critic_table = nn.Linear(width, width)
        self.critic_hidden = nn.Linear(rules.players * HAND_FACTS, width, bias=False)
        nn.init.zeros_(self.critic_hidden.weight)  # So that a critic that never learned from states ignores them.
        self.critic = nn.Linear(width, width // 2)
        self.value = nn.Linear(width // 2, 1)
        self.belief = Belief(rules, width, suit_width)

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
        batch = observations.shape[:-1]
        return self._score(rows, masks, suits, embedding).view(*batch, ACTIONS), values.view(batch)

    def logits(self, observations: Tensor, masks: Tensor | None = None) -> Tensor:
        rows = self._rows(observations, self.layout.size)
        return self._score(rows, masks, *self._embed(rows)).view(*observations.shape[:-1], ACTIONS)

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

    def _score(self, rows: Tensor, masks: Tensor | None, suits: Tensor, embedding: Tensor) -> Tensor:
        """On a CPU only the choices that exist go through the scorer: about a third of their places."""
        choices = rows[:, self.layout.slices["choices"]].unflatten(1, (-1, CHOICE_SIZE))
        numbers = rows[:, self.layout.slices["choice_numbers"]]
        numbers = (numbers if masks is None else numbers * masks.reshape(-1, ACTIONS).bool()).long()
        sharing = widened(rows.new_zeros(rows.shape[0], 1 + choices.shape[1]))
        sharing.scatter_add_(1, numbers, sharing.new_ones(numbers.shape))
        if _may_look(rows):
            owners, places = sharing[:, 1:].nonzero(as_tuple=True)
        else:
            every = torch.arange(rows.shape[0] * choices.shape[1], device=rows.device)
            owners, places = every // choices.shape[1], every % choices.shape[1]
        cards = _choices_at(choices, owners, places)
        suit_numbers = torch.arange(4, dtype=cards.dtype, device=cards.device)
        card_suits = 4 * owners + (cards[:, MOON_FACTS : MOON_FACTS + 4] @ suit_numbers).long()
        scores = self.scorer(suits, embedding, cards, card_suits) - sharing[owners, places + 1].clamp(min=1).log()
        by_choice = torch.full_like(sharing, ILLEGAL_LOGIT).index_put_((owners, places + 1), scores)
        if rows.is_cpu:
            return by_choice.gather(1, numbers)
        return by_choice[torch.arange(len(rows), device=rows.device)[:, None], numbers]  # As in `_take`.


def _may_look(numbers: Tensor) -> bool:
    """Whether a shape may depend on the numbers. An exported graph must fit any."""
    return numbers.is_cpu and not torch.compiler.is_exporting()


def _take(rows: Tensor, index: Tensor) -> Tensor:
    """The gradients of `index_select` and `gather` repeat exactly on a CPU, and that of indexing on CUDA."""
    return rows.index_select(0, index) if rows.is_cpu else rows[index]


def _choices_at(choices: Tensor, owners: Tensor, places: Tensor) -> Tensor:
    """`choices[owners, places]`. Seen as rows that may start anywhere, they are copied whole, which is far quicker.

    Only on a CPU, since another device may make that whole view dense first.
    """
    if not _may_look(choices) or choices.requires_grad or choices.stride(2) != 1 or not len(owners):
        return choices[owners, places]
    rows = choices.as_strided(
        ((len(choices) - 1) * choices.stride(0) + choices[0].numel() - CHOICE_SIZE + 1, CHOICE_SIZE), (1, 1)
    )
    return rows.index_select(0, owners * choices.stride(0) + places * CHOICE_SIZE)
