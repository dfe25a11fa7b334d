"""The errors that the package raises on purpose."""


class MinitreesError(Exception):
    """The root of all our errors. Its message is meant for the user."""


class InputError(MinitreesError, ValueError):
    """Data, a file or a parameter is not what it must be."""


class NotFittedError(MinitreesError, ValueError, AttributeError):
    """A model was used before `fit`."""


class UnavailableError(MinitreesError):
    """A feature needs a module or a program that this machine lacks."""


class MissingNameError(UnavailableError, AttributeError):
    """A trimmed copy lacks a public name, so `hasattr` is false for it."""
