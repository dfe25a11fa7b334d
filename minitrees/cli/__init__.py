"""The command line.

A command is a line in `COMMANDS` and a module of that name, whose docstring is its help, and
which has `add_arguments(parser)` and `run(options)`. A command imports the library's parts only
when it uses them, so it starts quickly, and works in a copy that lacks the other parts.
"""

from __future__ import annotations

import io
import sys

from .. import __version__

# The package, under whatever name it was given. Each of its public names loads on first use, or
# raises an error that says which part this copy lacks.
mt = sys.modules[__name__.rpartition(".")[0]]

COMMANDS = {
    "fit": "learn a model from a file, score it and print it",
    "compare": "score every kind of model that suits the data",
    "predict": "apply a saved model to new data",
    "show": "print or draw a saved model",
    "explain": "say why a case gets its prediction",
    "export": "turn a saved model into Python, SQL or C",
    "import": "turn an XGBoost or LightGBM file into a model file",
    "monitor": "check a temporal formula on each series",
    "dpg": "explain a forest by its decision predicate graph",
    "vendor": "write a copy with only the parts that you need",
}

_HELP = """\
usage: minitrees COMMAND [ARGUMENTS]

Models that people can read, from tables and time series.

{}

Try `minitrees fit basicmotions` or `minitrees fit yours.csv --target COLUMN`.
`minitrees COMMAND --help` lists a command's options."""


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit status: 2 for bad input, 130 after Ctrl-C.

    It is 1 when `monitor --check` finds a violation.

    Args:
        arguments: The command's name and its arguments; by default, those of this process.
    """
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    for stream in "stdout", "stderr":
        if getattr(sys, stream) is None:  # The shell closed it, as in `2>&-`.
            setattr(sys, stream, io.StringIO())
    try:
        if name == "--version":
            print(f"minitrees {__version__}", flush=True)
        elif name in ("-h", "--help", "help"):
            lines = (f"  {command:9} {job}" for command, job in COMMANDS.items())
            print(_HELP.format("\n".join(lines)), flush=True)
        else:
            return _run(name, rest)
    except BrokenPipeError:
        sys.stdout = None
    except KeyboardInterrupt:
        print("\ninterrupted", file=sys.stderr)
        return 130
    return 0


def program() -> None:
    """The entry point for `zipapp`, which would drop the status that `main` returns."""
    sys.exit(main())


def _run(name: str, arguments: list[str]) -> int:
    """Run one command, and turn its failure into one line."""
    from ..core.errors import InputError, MinitreesError
    from .options import Parser
    from .terminal import note, notes_and_progress

    try:
        if name not in COMMANDS:
            raise InputError(f"there is no command {name!r}; there are {', '.join(COMMANDS)}")
        command = __import__(name, globals(), fromlist=["run"], level=1)
        parser = Parser(f"minitrees {name}", command.__doc__)
        command.add_arguments(parser)
        options = parser.parse(arguments)
        with notes_and_progress():
            return command.run(options) or 0
    except MinitreesError as error:
        note(str(error), "error")
    except MemoryError:
        note("this machine has too little memory for the job", "error")
    except ModuleNotFoundError as error:  # A minimal Python lacks some standard modules.
        note(f"this needs the module {error.name}, which is not here", "error")
    return 2
