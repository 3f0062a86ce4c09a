"""What search gains over its policy, alone against three, and in what time. docs/expert.md gives the results.

python benchmarks/search.py search@100 search --deals 2000
"""

import tyro

from hearts_agents import evaluate


def main(specs: list[str], /, against: str = "expert-v2", deals: int = 2000, seed: int = 100) -> None:
    """The specs must search on `expert-v2`."""
    play = {"seating": "alone", "deals": deals, "seed": seed, "threads": 1}
    for spec in specs:
        for each in (spec, "expert-v2"):  # So that loading the kernels is not timed.
            evaluate(each, against, **play | {"deals": 1})
        before, found, after = (evaluate(each, against, **play) for each in ("expert-v2", spec, "expert-v2"))
        times = 2 * found.seconds_per_move / (before.seconds_per_move + after.seconds_per_move)
        (own,), (plain,) = found.results, before.results
        print(f"{spec}: {own.margin:+.2f} ± {own.ci95:.2f}, where expert-v2 gets {plain.margin:+.2f}", end=", ")
        print(f"in {1000 * found.seconds_per_move:.1f} ms a move, or {times:,.0f} times as long", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
