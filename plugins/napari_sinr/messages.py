"""How bad input reaches the user in the window."""

from collections.abc import Iterator
from contextlib import contextmanager

from napari.utils.notifications import show_error

from sinr_viewer.errors import InputError


@contextmanager
def reporting() -> Iterator[None]:
    """Show bad input as one of napari's notifications, with no traceback."""
    try:
        yield
    except InputError as error:
        show_error(str(error))
