"""The errors that users are meant to read."""


class InputError(ValueError):
    """Bad input. The message names the file or the argument, and the cause."""


class NoMatch(InputError):
    """A scan or a picture that is not of this field, or that does not tell where it is."""
