"""A view's settings, and how those that are more than a number or a choice are read."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.fields import FieldLike

Point = tuple[float, ...]
Control = Literal["colormap", "limits", "level", "speed"]
MOST_POINTS = 5000


def setting(
    default: Any,
    tip: str,
    *,
    span: tuple[float, float] | None = None,
    among: Callable[[FieldLike], Sequence[str]] | None = None,
    read: Callable[[Any, FieldLike], Any] | None = None,
    control: Control | None = None,
    dim: int | None = None,
) -> Any:
    """A number in a `span`, one `among` some choices, or whatever `read` makes of a value or of its text.

    The window makes a control for the first two, and any other `control`, unless it is for fields of another `dim`.
    """
    metadata = {"tip": tip, "span": span, "among": among, "read": read, "control": control, "dim": dim}
    return dataclasses.field(default=default, metadata=metadata)


def numbers_in(value: Any, what: str) -> list[float]:
    """Of a number, an array, or text with commas, semicolons or spaces between them."""
    try:
        if isinstance(value, str):
            value = value.replace("−", "-").translate(str.maketrans(",;()[]", "      ")).split()
        numbers = np.asarray(value, dtype=float).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers, not {value!r}.") from error
    if not np.isfinite(numbers).all():
        raise InputError(f"{what} must be finite numbers, not {value!r}.")
    return list(numbers.tolist())


def is_automatic(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in ("", "auto", "none"))


def read_limits(value: Any, field: FieldLike) -> tuple[float, float] | None:
    if is_automatic(value):
        return None
    if len(ends := numbers_in(value, "The limits")) != 2 or not ends[0] < ends[1]:
        raise InputError(f"The limits must be a lower and a higher number, such as -80,80, not {value!r}.")
    return ends[0], ends[1]


def read_level(value: Any, field: FieldLike) -> float | None:
    if is_automatic(value):
        return None
    if len(numbers := numbers_in(value, "A level")) != 1:
        raise InputError(f"The level must be one number, not {value!r}.")
    return numbers[0]


def read_points(value: Any, field: FieldLike) -> tuple[Point, ...]:
    numbers, dim = [] if is_automatic(value) else numbers_in(value, "Points"), field.latent.dim
    is_ragged = not isinstance(value, str) and np.ndim(value) > 1 and len(numbers) and np.shape(value)[-1] != dim
    if is_ragged or len(numbers) % dim or len(numbers) > MOST_POINTS * dim:
        raise InputError(f"{field.about.name} takes up to {MOST_POINTS:,} points of {dim} numbers each.")
    return tuple(map(tuple, np.reshape(numbers, (-1, dim)).tolist()))


def read_line(value: Any, field: FieldLike) -> tuple[Point, ...]:
    if len(ends := read_points(value, field)) not in (0, 2):
        raise InputError(f"A line has two ends, not {len(ends)}.")
    return ends
