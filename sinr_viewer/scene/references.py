"""How a scene file names data, and fields that are made of others."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from sinr_viewer.analysis.difference import Difference, difference
from sinr_viewer.data import Dataset, read
from sinr_viewer.demos import load
from sinr_viewer.errors import InputError
from sinr_viewer.fields import Field, FieldLike
from sinr_viewer.fields.sampled import DataField
from sinr_viewer.fields.spacetime import Boost, Observed
from sinr_viewer.files import relative
from sinr_viewer.geometry import Transform


def require_storable(field: FieldLike) -> None:
    if isinstance(field, Difference):
        require_storable(field.source.first)
        require_storable(field.source.second)
    elif isinstance(field, Observed):
        require_storable(field.base)
    elif not isinstance(field, Field | DataField):
        raise InputError(f"{field.about.name} is a Python object, and a scene file never stores code.")
    elif isinstance(field, DataField) and not _data_of(field).files:
        raise InputError(
            f"{field.about.name} is data that is in no file, and a scene only names its files. Fit it first."
        )


def encoded_data(data: Dataset, folder: Path) -> dict[str, Any]:
    return {"files": [relative(path.resolve(), folder) for path in data.files], "options": data.options}


def decoded_data(stored: dict[str, Any], folder: Path) -> Dataset:
    return read([folder / file for file in stored["files"]], **stored["options"])


def encoded_field(field: FieldLike, folder: Path, saved: Callable[[Field], Path]) -> dict[str, Any]:
    """As it is posed. A fit is `saved` first."""
    if isinstance(field, Field):
        return {"file": relative(saved(field), folder)}
    if isinstance(field, Observed):
        boost = {"velocity": field.boost.velocity.tolist(), "delay": field.boost.delay, "stretch": field.boost.stretch}
        return {"boost": boost, "of": encoded_field(field.base, folder, saved)}
    assert isinstance(field, DataField)
    pose = {"matrix": field.pose.matrix.tolist(), "translation": field.pose.translation.tolist()}
    if isinstance(field, Difference):
        parts = [encoded_field(each, folder, saved) for each in (field.source.first, field.source.second)]
        return {"difference": parts, "pose": pose}
    return {"data": encoded_data(_data_of(field), folder), "pose": pose}


def decoded_field(stored: dict[str, Any], folder: Path, device: str | None) -> FieldLike:
    if "file" in stored:
        return load(folder / stored["file"], device=device)
    if "boost" in stored:
        return Observed(decoded_field(stored["of"], folder, device), Boost(**stored["boost"]))
    if "data" in stored:
        return Transform(**stored["pose"]) @ decoded_data(stored["data"], folder).as_field()
    return Transform(**stored["pose"]) @ difference(*(decoded_field(e, folder, device) for e in stored["difference"]))


def _data_of(field: Any) -> Dataset:
    assert isinstance(field.source, Dataset)
    return field.source
