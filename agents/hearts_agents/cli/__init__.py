"""The `hearts` command. Each subcommand is a module here with a `main(arguments)`, imported only when it runs."""

import importlib
import sys
from collections.abc import Sequence

COMMANDS = {
    "train": "train an agent by self-play",
    "evaluate": "measure an agent against others",
    "tournament": "rate several agents, or every checkpoint of a run",
    "play": "play against agents, in the browser or the terminal",
    "replay": "step through a saved game",
    "bench": "measure speed beside OpenSpiel",
}
USAGE = "\n".join(
    [
        "usage: hearts COMMAND [ARGUMENTS]\n",
        *(f"  {name:<12}{purpose}" for name, purpose in COMMANDS.items()),
        "\n`hearts COMMAND --help` lists a command's arguments.",
    ]
)


def main(arguments: Sequence[str] | None = None) -> int:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in ("-h", "--help"):
        print(USAGE)
        return 0
    if command == "--version":
        from importlib.metadata import version

        print(version("hearts-env"))
        return 0
    if command not in COMMANDS:
        print(f"hearts: there is no command {command!r}\n\n{USAGE}", file=sys.stderr)
        return 2
    try:
        return _run(command, rest)
    except KeyboardInterrupt:
        print(f"hearts {command}: interrupted", file=sys.stderr)
        return 130


def _run(command: str, arguments: list[str]) -> int:
    from hearts_agents.cli.compiling import announce_compilation
    from hearts_env import HeartsError

    try:
        with announce_compilation():
            return importlib.import_module(f"{__name__}.{command}").main(arguments) or 0
    except BrokenPipeError:
        return 141
    except (HeartsError, OSError) as error:
        print(f"hearts {command}: {error}", file=sys.stderr)
        return 2
