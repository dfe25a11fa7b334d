"""A copy of the package has no docs/, so `help()` must be enough, and its examples must be true."""

import doctest
import importlib
import inspect
import pkgutil
import re

import pytest

import minitrees as mt

MODULES = [found.name for found in pkgutil.walk_packages(mt.__path__, "minitrees.")]
MODULES.remove("minitrees.__main__")


@pytest.mark.parametrize("name", MODULES)
def test_examples_print_what_they_say(name):
    # Examples call the package `mt` and never import it, since a copy may have any name.
    module = importlib.import_module(name)
    assert not doctest.testmod(module, extraglobs={"mt": mt}, verbose=False).failed


@pytest.mark.parametrize("name", [name for name in mt.__all__ if callable(getattr(mt, name))])
def test_help_explains_each_parameter(name):
    thing = getattr(mt, name)
    text = f"{thing.__doc__}\n{thing.__init__.__doc__ if inspect.isclass(thing) else ''}"
    assert thing.__doc__
    function = thing.__init__ if inspect.isclass(thing) else thing
    parameters = inspect.signature(function).parameters if inspect.isfunction(function) else ()
    assert not [p for p in parameters if p != "self" and not re.search(rf"\b{p}\b", text)]
