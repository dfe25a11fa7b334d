"""Parsing a command's arguments, running it, and turning its failure into one line."""

from __future__ import annotations

import argparse
import io
import sys
from typing import NoReturn

from .. import MinitreesError, listen
from ..core.errors import InputError
from . import COMMANDS
from .terminal import note, progress, say


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")

    def print_help(self, file: object = None) -> None:
        say(self.format_help().rstrip())


def _formatter(prog: str) -> argparse.HelpFormatter:
    # Without a width, argparse imports shutil, which is slow and missing from minimal Pythons.
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=26, width=80)


def run_command(name: str, arguments: list[str]) -> int:
    for stream in "stdout", "stderr":
        if getattr(sys, stream) is None:  # closed by the shell, as in `2>&-`
            setattr(sys, stream, io.StringIO())
    said: set[str] = set()

    def note_once(text: str) -> None:
        if text not in said:
            said.add(text)
            note(text)

    try:
        if name not in COMMANDS:
            raise InputError(f"there is no command {name!r}; there are {', '.join(COMMANDS)}")
        command = __import__(name, globals(), fromlist=["run"], level=1)
        parser = _Parser(
            f"minitrees {name}", description=command.__doc__, formatter_class=_formatter
        )
        command.add_arguments(parser)
        options = parser.parse_args(arguments)
        with listen(lambda event: note_once(event.text), "note"), progress():
            command.run(options)
    except MinitreesError as error:
        note(str(error), "error")
    except MemoryError:
        note("this machine has too little memory for the job", "error")
    except ModuleNotFoundError as error:  # a copy with folders deleted, or a minimal Python
        note(f"this needs the module {error.name}, which is not here", "error")
    else:
        return 0
    return 2
