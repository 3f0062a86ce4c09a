"""The `hearts` command. Each subcommand is a module here with a `main(arguments)`, imported only when it runs."""

import importlib
import sys
from collections.abc import Sequence

from hearts_agents.cli.interrupts import watch
from hearts_agents.cli.process import OutputError, guarded_streams, spell_out_symbols

COMMANDS = {
    "train": "train an agent by self-play",
    "evaluate": "measure an agent against others",
    "tournament": "rate several agents, or every checkpoint of a run",
    "compare": "compare training methods across seeds",
    "exploitability": "measure what a best response gains against an agent",
    "play": "play against agents, in the browser or the terminal",
    "replay": "step through a saved game",
    "analyse": "value each choice in a position",
    "review": "find where the players of saved games lost points",
    "export": "write a policy as ONNX, or for torch.export",
    "bench": "measure speed beside OpenSpiel",
}
NOBODY_READS = 141  # As if ended by SIGPIPE.
USAGE = "\n".join(
    [
        "usage: hearts COMMAND [ARGUMENTS]\n",
        *(f"  {name:<16}{purpose}" for name, purpose in COMMANDS.items()),
        "\n`hearts COMMAND --help` lists a command's arguments, and `hearts --version` gives the version.",
    ]
)


def main(arguments: Sequence[str] | None = None) -> int:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    with guarded_streams(), watch.watched(command):
        try:
            try:
                status = _answer(command, rest)
            finally:
                watch.hold()
        except KeyboardInterrupt:
            status = watch.report()
        except Exception:
            if not watch.heard:
                raise
            status = watch.report()  # A library that is interrupted as it loads may raise anything.
        watch.abandon_threads(status)
    return status


def _answer(command: str, arguments: list[str]) -> int:
    try:
        status = _run(command, arguments) if command in COMMANDS else _explain(command)
        sys.stdout.flush()
    except BrokenPipeError:
        return NOBODY_READS
    except OutputError as error:
        return NOBODY_READS if error.nobody_reads else _refuse(command, f"cannot write the output: {error.strerror}")
    except OSError as error:
        return _refuse(command, error)
    except ImportError as error:
        if error.name != "numba":
            raise
        return _refuse(command, error)
    return status


def _explain(word: str) -> int:
    if word in ("-h", "--help"):
        print(USAGE)
        return 0
    if word == "--version":
        from hearts_env import __version__

        print(__version__)
        return 0
    print(f"hearts: there is no command {word!r}\n\n{USAGE}", file=sys.stderr)
    return 2


def _run(command: str, arguments: list[str]) -> int:
    from hearts_agents.cli.compiling import announce_compilation
    from hearts_env import HeartsError

    spell_out_symbols()
    try:
        with announce_compilation():
            return importlib.import_module(f"{__name__}.{command}").main(arguments) or 0
    except HeartsError as error:
        return _refuse(command, error)


def _refuse(command: str, reason: object) -> int:
    print(f"hearts {command}: {reason}", file=sys.stderr)
    return 2
