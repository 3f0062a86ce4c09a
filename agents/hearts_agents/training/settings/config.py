"""Every training setting, declared once for TOML files, flags and Python."""

import reprlib
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import Field, JsonValue, ValidationError, model_validator

from hearts_agents.neural.architecture import Architecture
from hearts_agents.neural.expert import NEWEST
from hearts_agents.players.specs import members_of, with_expert
from hearts_env import HeartsError, Rules
from hearts_env.errors import one_of, suggestion
from hearts_env.rules import PRESETS
from hearts_env.view import Episode

DEFAULT_MINUTES = 3.0
REWARDS = ("margin", "points", "trick", "win")
# They are found just as a user's is. Each has a config of the same name, which gives its defaults.
ALGORITHMS = {name: f"hearts_agents.algorithms.{name}:{name.upper()}" for name in ("ppo", "mmd", "dmc", "dqn", "nfsp")}
ALGORITHMS["expert_iteration"] = "hearts_agents.algorithms.expert_iteration:ExpertIteration"
ANY_TABLE: dict[str, JsonValue] = {"leftovers": "first_trick", "opening_lead": "dealer_left"}
LEARNER = "learner"  # In a line-up.
Share = Annotated[float, Field(ge=0, le=100)]
# The trainer leaves these to the algorithm.
ALGORITHMS_OWN = ("clip", "entropy", "final_entropy", "value_weight", "keep_fraction", "gae_lambda", "precision")

# What other RL libraries call our settings: SB3, CleanRL, RLlib, TorchRL and Tianshou.
ALIASES = {
    "learning_rate": ("lr",),
    "entropy": ("ent_coef", "entropy_coef", "entropy_coeff"),
    "value_weight": ("vf_coef", "vf_loss_coeff", "value_coef", "value_loss_coef"),
    "clip": ("clip_range", "clip_coef", "clip_param", "clip_epsilon", "clip_eps", "eps_clip"),
    "epochs": ("n_epochs", "update_epochs", "num_epochs", "ppo_epochs"),
    "gamma": ("discount",),
    "algorithm": ("algo",),
    "gae_lambda": ("lambda", "lambda_", "lam", "lmbda"),
    "minibatch": ("minibatch_size", "mini_batch_size"),
    "max_grad_norm": ("grad_clip",),
    "weight_decay": ("wd",),
    "optimizer": ("optimiser",),
}
SETTING_OF = {alias: setting for setting, aliases in ALIASES.items() for alias in aliases}

# These have no equal here, and the setting that is spelled most like one would mislead.
FALSE_FRIENDS = {
    "batch_size": "batch_hands is the hands between updates, and minibatch the decisions in an optimiser step",
    **dict.fromkeys(("n_steps", "num_steps", "n_envs", "num_envs"), "a batch is one hand at batch_hands tables"),
    **dict.fromkeys(("total_timesteps", "timesteps", "steps"), "a run's length is given in hands or minutes"),
    "num_minibatches": "minibatch is the decisions in an optimiser step",
    **dict.fromkeys(("clip_range_vf", "clip_vloss", "vf_clip_param"), "the critic's loss is never clipped"),
}


class Config(Architecture):
    network_version: int = Field(2, ge=1, le=2, description="of the built-in network; in 2 the policy reads its belief")
    rules: str = Field("standard", description="the preset to learn")
    rule_changes: dict[str, JsonValue] = Field({}, description="fields of the rules to change")
    random_rules: float = Field(0.0, ge=0, le=1, description="share of batches that play rules drawn at random")
    episode: Episode = Field("hand", description="single hands, or whole games to the target score")
    reward: str = Field("margin", description="what each seat is paid; or your own, as file.py:function")
    margin_weight: float = Field(0.0, ge=0, le=100, description="of each hand's margin, added to the win reward")
    endgame_share: float = Field(0.0, ge=0, le=1, description="of whole games that start from late totals")
    algorithm: str = Field("ppo", description="how to learn; or your own, as module:Class or file.py:Class")
    algorithm_options: dict[str, JsonValue] = Field({}, description="keyword arguments for the algorithm")

    minutes: float | None = Field(None, gt=0, le=1e6, description="how long to train; 3 unless hands is given")
    hands: int | None = Field(None, ge=1, le=10**12, description="train on this many hands instead, reproducibly")
    seed: int = Field(0, ge=0, le=2**63 - 1, description="decides the first weights and every deal")
    out: str | None = Field(None, min_length=1, description="the run folder; a new one under runs/ unless given")
    init: str | None = Field(None, description="a checkpoint, run folder or shipped model to start from")
    threads: int | None = Field(None, ge=1, le=256, description="cores for each rank to use; all, up to 4")
    device: Literal["auto", "cpu", "cuda", "mps"] = Field("auto", description="where the network runs")

    current_share: Share = Field(0.9, description="share of seats for the policy in training")
    snapshot_share: Share = Field(0.07, description="share of seats for its past snapshots")
    opponents: dict[str, Share] = Field({"heuristic": 0.01, "shooter": 0.02}, description="share for each agent spec")
    lineups: dict[str, Share] = Field({}, description="instead, share for each whole table, as in learner,a,b,b")
    exploit: str | None = Field(None, description="instead, learn in one seat or team against this frozen agent")
    expert_version: int = Field(NEWEST, ge=1, le=NEWEST, description="the one that the name expert means in this run")
    mixed_teams: float = Field(0.0, ge=0, le=1, description="share of tables at which partners may be different agents")
    snapshot_hands: int = Field(10_000, ge=1, le=10**12, description="hands between snapshots")
    snapshots: int = Field(8, ge=1, le=64, description="snapshots to keep")

    batch_hands: int = Field(1024, ge=1, le=32_768, description="hands that each rank plays between updates")
    minibatch: int = Field(4096, ge=1, le=262_144, description="decisions in each rank's optimiser step")
    epochs: int = Field(1, ge=1, le=32, description="passes over each batch")
    keep_fraction: float = Field(0.3, gt=0, le=1, description="of decisions that PPO learns from, by advantage")
    optimizer: Literal["soap", "adam"] = Field("soap", description="soap is Adam in each layer's own eigenbasis")
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        "auto",
        description="of PPO's gradient; auto is bfloat16 for the built-in network, on a CPU that is built for it",
    )
    learning_rate: float = Field(6e-3, gt=0, le=1, description="at its peak; it falls to zero by the end")
    weight_decay: float = Field(0.05, ge=0, le=1, description="as in AdamW")
    entropy: float = Field(0.1, ge=0, le=10, description="the entropy bonus at the start")
    final_entropy: float = Field(0.02, ge=0, le=10, description="and at the end")
    clip: float = Field(0.2, gt=0, le=10, description="PPO's limit on the change of a probability")
    gamma: float = Field(1.0, ge=0, le=1, description="the discount, for each of a seat's decisions within a hand")
    gae_lambda: float = Field(0.3, ge=0, le=1, description="over each seat's own decisions")
    value_weight: float = Field(3.0, ge=0, le=100, description="of the critic's loss")
    max_grad_norm: float = Field(1.0, gt=0, le=1e6, description="longer gradients are shortened to this")

    checkpoint_seconds: float = Field(30.0, ge=0, le=86_400, description="time between saves")
    keep_checkpoints: int = Field(10, ge=1, le=1000, description="how many to keep, spread over the run")
    baselines: list[str] = Field(["random", "ducker", "heuristic"], description="agents to measure against")
    evaluations: int = Field(5, ge=0, le=1000, description="times to measure during the run, for the curves")
    evaluation_deals: int = Field(100, ge=2, le=1_000_000, description="deals in each of those")
    final_deals: int = Field(
        1000, ge=0, le=1_000_000, description="deals for the closing table, at four to a whole game"
    )

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if self.minutes is not None and self.hands is not None:
            raise HeartsError("give minutes or hands, not both")
        if not any(self.league_shares.values()):
            shares = "the shares of the lineups" if self.lineups else "current_share, snapshot_share and opponents"
            raise HeartsError(f"{shares} are all zero, which leaves the seats empty")
        if self.lineups and (self.exploit or self.random_rules or self.mixed_teams):
            raise HeartsError("lineups say who has every seat, so leave out exploit, random_rules and mixed_teams")
        if self.margin_weight and self.reward != "win":
            raise HeartsError(f'margin_weight adds the margin to reward = "win", and the reward is {self.reward!r}')
        if self.endgame_share and self.episode != "game":
            raise HeartsError('endgame_share starts games from late totals, so it needs episode = "game"')
        if self.random_rules and self.network:
            raise HeartsError("random_rules needs the built-in network, since the observation's size changes with them")
        return self

    def progress(self, hands: int, seconds: float) -> float:
        """From 0 to 1."""
        return min(hands / self.hands if self.hands else seconds / 60 / (self.minutes or DEFAULT_MINUTES), 1.0)

    @property
    def cores(self) -> int:
        return 1 if self.device == "mps" else self.threads or 1  # MPS is not thread-safe.

    @property
    def seated(self) -> dict[str, float]:
        """The named agents at the learner's tables, and their shares. A mixture's members each have their part."""
        seated: dict[str, float] = {}
        specs = {spec: 0.0 for lineup in self.lineups for spec in seats_of(lineup) if spec != LEARNER}
        for spec, share in (specs if self.lineups else {self.exploit: 1.0} if self.exploit else self.opponents).items():
            for member, chance in members_of(spec) or [(spec, 1)]:
                seated[member] = seated.get(member, 0) + share * chance
        return seated

    @property
    def league_shares(self) -> dict[str, float]:
        """Of each line-up, or else of each kind of seat."""
        own = {} if self.exploit else {"current_share": self.current_share, "snapshot_share": self.snapshot_share}
        return dict(self.lineups) or own | self.seated

    def game_rules(self) -> Rules:
        """With `random_rules`, only a table's size need be set: the preset bends to it."""
        try:
            return Rules.preset(self.rules, **self.rule_changes)
        except HeartsError:
            if not self.random_rules:
                raise
            return Rules.preset(self.rules, **(ANY_TABLE | self.rule_changes))

    def architecture(self) -> Architecture:
        return Architecture(**{name: getattr(self, name) for name in Architecture.model_fields})

    def numbered(self, spec: str) -> str:
        """What to load for a spec, since a run keeps its `expert` when a later release brings another."""
        return spec if self.expert_version == NEWEST else with_expert(spec, f"expert-v{self.expert_version}")

    def named_agents(self) -> list[str]:
        return [*(self.seated if self.lineups else self.opponents), *self.baselines, *filter(None, [self.exploit])]

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        """Names of settings that can have no effect, whatever the algorithm, with the reason."""
        if self.network:
            yield (
                "width depth suit_width card_width network_version",
                "it shapes the built-in network, and yours takes network_options",
            )
        if self.exploit:
            yield "opponents current_share snapshot_share snapshot_hands snapshots", "exploit fills all other seats"
            yield "baselines", "an exploiter is measured against its target alone"
        elif self.lineups:
            yield "opponents current_share snapshot_share snapshot_hands snapshots", "lineups fill every seat"
        elif not self.snapshot_share:
            yield "snapshot_hands snapshots", "snapshot_share is 0"
        if not self.evaluations:
            yield "evaluation_deals", "evaluations is 0"
        if self.baselines and not (self.evaluations or self.final_deals):
            yield "baselines", "evaluations and final_deals are both 0"
        if not (self.baselines or self.exploit):
            measures = [name for name in ("evaluations", "evaluation_deals", "final_deals") if getattr(self, name)]
            yield " ".join(measures), "there are no baselines"
        if self.cores < (self.threads or 1):
            yield "threads", "MPS is used from one thread"


def seats_of(lineup: str) -> list[str]:
    return [spec.strip() for spec in lineup.split(",")]


def checked_config(settings: Mapping[str, Any]) -> Config:
    """Refuse an unknown key with the nearest right one, and a wrong value with its range."""
    tidied = {}
    for key, value in settings.items():
        if key not in Config.model_fields:
            if key in Rules.__dataclass_fields__:
                raise HeartsError(f"{key} is a rule; put it under [rule_changes], or give --set {key}=...")
            advice = FALSE_FRIENDS.get(key) or suggestion(key, Config.model_fields)
            raise HeartsError(f"there is no setting {reprlib.repr(key)}; {advice}")
        if isinstance(value, bool):  # Or pydantic would read it as 0 or 1.
            raise HeartsError(f"{key} must be {expectation(key)}, not {str(value).lower()}")
        if key in ("algorithm", "reward") and str(value).endswith(".py"):
            raise HeartsError(
                f"{key} needs a name after its file, as in {value}:{'Class' if key == 'algorithm' else 'function'}"
            )
        names = PRESETS if key == "rules" else choices_of(key)
        tidied[key] = (
            value if not names or (key in ("algorithm", "reward") and ":" in str(value)) else one_of(key, value, names)
        )
    try:
        return Config.model_validate(tidied)
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise HeartsError(str(first["ctx"]["error"])) from None
        key = str(first["loc"][0])
        raise HeartsError(f"{key} must be {expectation(key)}, not {reprlib.repr(settings[key])}") from None


def choices_of(key: str) -> tuple[str, ...]:
    if key in ("algorithm", "reward"):
        return tuple(ALGORITHMS) if key == "algorithm" else REWARDS
    annotation = Config.model_fields[key].annotation
    return get_args(annotation) if get_origin(annotation) is Literal else ()


def expectation(key: str) -> str:
    """A setting's type and range, in words."""
    field = Config.model_fields[key]
    if key == "opponents":
        return "a table of agent specs and shares from 0 to 100, as in {heuristic = 0.1}"
    if key == "lineups":
        return 'a table of line-ups and shares from 0 to 100, as in {"learner, ducker, expert, expert" = 0.5}'
    if key in ("network_options", "algorithm_options"):
        return "a table that a file can store: text keys, and text, finite numbers, booleans, lists or tables"
    if choices_of(key):
        return f"one of {', '.join(choices_of(key))}"
    limits = {
        name: getattr(limit, name) for limit in field.metadata for name in ("ge", "gt", "le") if hasattr(limit, name)
    }
    if limits:
        kind = "a whole number" if int in (field.annotation, *get_args(field.annotation)) else "a number"
        low = f"from {limits['ge']} to" if "ge" in limits else f"above {limits['gt']} and up to"
        return f"{kind} {low} {int(limits['le']):,}"
    return {dict: "a table", list: "a list of agent specs"}.get(get_origin(field.annotation), "text")  # type: ignore[arg-type]
