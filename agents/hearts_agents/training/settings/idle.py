"""Settings that cannot take effect, given the others."""

from collections.abc import Iterator

from hearts_agents.training.settings.config import Config

# The trainer leaves these to the algorithm.
ALGORITHMS_OWN = ("clip", "entropy", "final_entropy", "value_weight", "keep_fraction", "gae_lambda")


def idle_settings(config: Config) -> dict[str, str]:
    """Why each does nothing, whatever the algorithm."""
    return {name: reason for names, reason in _reasons(config) for name in names.split()}


def _reasons(config: Config) -> Iterator[tuple[str, str]]:
    if config.network:
        yield "width depth suit_width card_width", "it shapes the built-in network, and yours takes network_options"
    if config.exploit:
        yield "opponents current_share snapshot_share snapshot_hands snapshots", "exploit fills all other seats"
        yield "baselines", "an exploiter is measured against its target alone"
    elif not config.snapshot_share:
        yield "snapshot_hands snapshots", "snapshot_share is 0"
    if not config.evaluations:
        yield "evaluation_deals", "evaluations is 0"
    if config.baselines and not (config.evaluations or config.final_deals):
        yield "baselines", "evaluations and final_deals are both 0"
    if not (config.baselines or config.exploit):
        measures = [name for name in ("evaluations", "evaluation_deals", "final_deals") if getattr(config, name)]
        yield " ".join(measures), "there are no baselines"
    if config.cores < (config.threads or 1):
        yield "threads", "MPS is used from one thread"
