"""The errors that users are meant to read."""

from collections.abc import Mapping
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the file or the argument, and the cause."""


class ChoiceNeeded(InputError):
    """A file that can be read in several ways. Each of the `choices` has a label, and the keywords for `read`.

    The window shows the `problem` over a list of them. A script gets the `advice` too.
    """

    def __init__(self, problem: str, advice: str = "", choices: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        super().__init__(f"{problem} {advice}".strip())
        self.problem, self.choices = problem, dict(choices or {})


class NoSeries(InputError):
    """Files that may each be fine, but do not belong together."""


class NoMatch(InputError):
    """A scan or a picture that is not of this field, or that does not tell where it is."""
