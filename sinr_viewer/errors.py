"""The errors that users are meant to read."""


class InputError(ValueError):
    """Bad input. The message names the file or the argument, and the cause."""
