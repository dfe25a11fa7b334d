"""The command line. Each command is a module with `add_arguments(parser)` and `run(options)`."""

from __future__ import annotations

import sys

from .. import __version__

COMMANDS = {
    "fit": "learn a model from a file, score it and print it",
    "predict": "apply a saved model to new data",
    "show": "print or draw a saved model",
    "explain": "say why a case gets its prediction",
    "export": "turn a saved model into Python, SQL or C",
    "monitor": "check a temporal formula on each series",
    "dpg": "explain a forest by its decision predicate graph",
}

_HELP = """\
usage: minitrees COMMAND [ARGUMENTS]

Models that people can read, from tables and time series.

{}

Try `minitrees fit basicmotions` or `minitrees fit yours.csv --target COLUMN`.
`minitrees COMMAND --help` lists a command's options."""


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit status: 2 for bad input, 130 after Ctrl-C."""
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        if command not in ("-h", "--help", "help", "--version"):
            from .running import run_command

            return run_command(command, rest)
        commands = "\n".join(f"  {name:9} {job}" for name, job in COMMANDS.items())
        text = f"minitrees {__version__}" if command == "--version" else _HELP.format(commands)
        print(text, flush=True)  # without importing the rest, so that it comes at once
    except BrokenPipeError:
        sys.stdout = None
    except KeyboardInterrupt:
        print("\ninterrupted", file=sys.stderr)
        return 130
    return 0


def program() -> None:
    """The entry point for `zipapp`, which would drop the status that `main` returns."""
    sys.exit(main())
