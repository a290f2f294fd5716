"""A fit with its error as one more quantity."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from sinr_viewer.analysis.accuracy import error_field
from sinr_viewer.data import Dataset
from sinr_viewer.fields import Channel, FieldLike
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.views import DisplayScale

ERROR = "error"


@dataclass(frozen=True, eq=False)
class WithError:
    """The error is the first channel minus the data. It is worked out at `rest` when it is first needed."""

    field: FieldLike
    rest: Callable[[], FieldLike]
    pose: Transform

    def __getattr__(self, name: str) -> Any:
        return getattr(self.field, name)

    @property
    def quantities(self) -> Mapping[str, Channel]:
        first = next(iter(self.field.channels.values()))
        return {**self.field.quantities, ERROR: Channel(first.type, first.unit)}

    def __rmatmul__(self, g: Transform) -> WithError:
        return replace(self, field=g @ self.field, pose=g @ self.pose)

    def covers(self, points: Any, time: Any = None, *, channel: str | None = None) -> Array:
        if channel != ERROR:
            return self.field.covers(points, time, channel=channel)
        return (self.pose @ self.rest()).covers(points, time)

    def __call__(self, points: Array, time: Any = None, *, channels: Iterable[str] | None = None) -> dict[str, Array]:
        names, first = list(channels or self.field.channels), next(iter(self.field.channels))
        values = self.field(points, time, channels=[name for name in names if name != ERROR])
        if ERROR in names:
            values[ERROR] = (self.pose @ self.rest())(points, time, channels=[first])[first]
        return {name: values[name] for name in names}


@lru_cache(maxsize=2)  # A drawing is known by its field, which must therefore stay the same object.
def with_error(field: FieldLike, data: Dataset) -> tuple[Any, DisplayScale]:
    whole: Any = WithError(field, cache(lambda: error_field(field, data)), Transform.identity(data.dim))
    return whole, DisplayScale.of(whole)
