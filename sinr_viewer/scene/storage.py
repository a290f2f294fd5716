"""The `.scene.json` format. docs/formats.md describes it."""

import json
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from sinr_viewer.demos import DEMOS
from sinr_viewer.errors import InputError, NoSeries
from sinr_viewer.fields import Field
from sinr_viewer.files import PathLike, readable, relative, replacing, suffix_of, writable
from sinr_viewer.geometry import Transform
from sinr_viewer.geometry.groups import Group
from sinr_viewer.geometry.transform import frozen
from sinr_viewer.scene.comparison import CONVENTIONAL, compared
from sinr_viewer.scene.derived import over_time
from sinr_viewer.scene.items.actions import BOTH, PICTURE
from sinr_viewer.scene.items.errors import ERROR
from sinr_viewer.scene.items.fields import FieldItem, Item
from sinr_viewer.scene.items.panels import EACH_CHANNEL, PREDICTION
from sinr_viewer.scene.layers import Layer
from sinr_viewer.scene.opening import Sources, is_data, listed, open_item, require_no_reading
from sinr_viewer.scene.references import decoded_data, decoded_field, encoded_data, encoded_field, require_storable
from sinr_viewer.scene.scene import MOST_ITEMS, Scene
from sinr_viewer.scene.style import Style
from sinr_viewer.views import Sight
from sinr_viewer.views.kinds.images import PHOTOGRAPHS

SCENE_VERSION = 4
SCENE_SUFFIX = ".scene.json"
_FORMAT = "sinr-viewer scene"
_LARGEST_FILE = 50e6  # Bytes.


def open_scenes(sources: Sequence[PathLike], device: str | None = None, **reading: Any) -> list[Scene]:
    """A scene for each source. The files of data are one series if they can be, in the place of the first."""
    data = [source for source in sources if is_data(source)]
    try:
        series = {data[0]: open_scene(data, device, **reading)} if data else {}
    except NoSeries:
        series = {source: open_scene(source, device, **reading) for source in data}
    kept = (source for source in sources if source in series or source not in data)
    return [series.get(source) or open_scene(source, device, **{} if data else reading) for source in kept]


def open_scene(source: Sources, device: str | None = None, **reading: Any) -> Scene:
    """Returns the scene in a `.scene.json` file, or a scene of whatever `open_item` takes.

    Nothing in a file is run as code.
    """
    if "over_time" in reading and not is_data((sources := listed(source))[0]):
        scene = open_scene(sources, device, **{key: reading[key] for key in reading.keys() - {"over_time"}})
        return scene.with_item(over_time(scene.field_item, reading["over_time"]))
    if len(sources := listed(source)) != 1 or suffix_of(sources[0]) != ".json":
        return Scene([open_item(sources, device, **reading)])
    require_no_reading(path := readable(sources[0]), reading)
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{path}: is too large to be a scene.")
    try:
        stored = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON ({error}).") from error
    if not isinstance(stored, dict) or stored.get("format") != _FORMAT:
        raise InputError(f"{path}: is JSON, but not a sinr-viewer scene.")
    try:
        if stored["version"] > SCENE_VERSION:
            raise InputError(
                f"has the newer format version {stored['version']}, and this sinr-viewer reads up to version "
                f"{SCENE_VERSION}. Upgrade sinr-viewer to open it."
            )
        scene = _decode(_with_flat_data(stored) if stored["version"] < 4 else stored, path.resolve().parent, device)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: is a damaged scene ({type(error).__name__}: {error}).") from error
    return replace(scene, stored=(str(path), scene.items))


def _with_flat_data(stored: Any) -> Any:
    """Before version 4, no data lay on a curved surface."""
    if isinstance(stored, list):
        return [_with_flat_data(each) for each in stored]
    if not isinstance(stored, dict):
        return stored
    if stored.keys() == {"files", "options"}:
        return stored | {"options": stored["options"] | {"flat": True}}
    return {key: _with_flat_data(value) for key, value in stored.items()}


def save_scene(scene: Scene, path: PathLike) -> Scene:
    """Write the scene, and beside it each fit that is in no file yet. It returns the scene as saved."""
    path = writable(path, [".json"])
    for item in scene.fields:
        require_storable(item.field)
    folder, stem = path.resolve().parent, path.name.removesuffix(".json").removesuffix(".scene")

    @cache
    def saved(field: Field) -> Path:
        field.save(free := next(name for n in count(1) if not (name := folder / f"{stem}-{n}.sinr").exists()))
        return free

    for index in range(len(scene.items)):
        item = scene.fields[index]
        if isinstance(item.field, Field) and not item.is_saved:
            scene = scene.with_source(item.field, saved(item.field))
    stored = {
        "format": _FORMAT,
        "version": SCENE_VERSION,
        "items": [_encode(item, folder, saved) for item in scene.fields],
        "selected": scene.selected,
        "camera": scene.camera and camera_settings(scene.camera),
        "style": asdict(scene.style),
        "layers": {part: asdict(layer) for part, layer in scene.layers.items()},
    }
    with replacing(path) as draft:
        draft.write_text(json.dumps(stored, indent=1, ensure_ascii=False, default=_spelt_out), encoding="utf-8")
    return replace(scene, stored=(str(path), scene.items))


def _spelt_out(value: object) -> str:
    raise InputError(f"A scene stores its data's types by their names, such as 'vector', and not {value!r}.")


def camera_settings(camera: Sight) -> dict[str, Any]:
    names: tuple[str, ...] = ("centre", "height", "pixels", *(() if camera.flat else ("forward", "up")))
    names += tuple(name for name in ("mirrored", "turns") if getattr(camera, name))
    return {name: np.asarray(getattr(camera, name)).tolist() for name in names}


def _encode(item: FieldItem, folder: Path, saved: Callable[[Field], Path]) -> dict[str, Any]:
    model: dict[str, Any] = {"demo": item.source}
    if not isinstance(item.field, Field):
        is_plain = item.is_data and getattr(item.field, "pose", None) == Transform.identity(item.dim)
        model = {} if is_plain else {"field": encoded_field(item.field, folder, saved)}
    elif item.source not in DEMOS:
        model = {"file": relative(Path(str(item.source)), folder)}
    return {
        **model,
        "pose": {"matrix": item.pose.matrix.tolist(), "translation": item.pose.translation.tolist()},
        "time": item.time,
        "scalars": item.latent.scalars.tolist(),
        "views": {view.name: view.settings() for view in item.views},
        "action": item.action if isinstance(item, Item) else BOTH,
        "mark": item.mark if isinstance(item, Item) else None,
        "group": asdict(item.group),
        "comparison": item.comparison,
        "data": encoded_data(item.data, folder) if item.data and item.data.files else None,
    }


def _compared(item: FieldItem, entry: dict[str, Any], folder: Path) -> FieldItem:
    """Data that is no longer there costs the comparison, and not the scene."""
    show = entry.get("comparison", EACH_CHANNEL if entry.get("each_channel") else PREDICTION)
    try:
        needed = entry.get("data") and show not in (PREDICTION, EACH_CHANNEL, CONVENTIONAL)
        return compared(item, show, decoded_data(entry["data"], folder) if needed else None)
    except InputError as error:
        warnings.warn(f"{item.name} is shown without its comparison '{show}'. {error}", stacklevel=4)
        return compared(item, PREDICTION)


def _opened(entry: dict[str, Any], folder: Path, device: str | None) -> FieldItem:
    if "demo" in entry:
        if entry["demo"] not in DEMOS:
            raise InputError(f"there is no demo '{entry['demo']}'. The demos are: {', '.join(DEMOS)}.")
        return open_item(entry["demo"], device)
    if "field" in entry:
        return Item.of(decoded_field(entry["field"], folder, device))
    if "file" not in entry:
        return Item.of(decoded_data(entry["data"], folder))
    if not (folder / entry["file"]).is_file():
        raise InputError(f"its model '{entry['file']}' is missing: there is no file {folder / entry['file']}.")
    return open_item(folder / entry["file"], device)


def _decode(stored: dict[str, Any], folder: Path, device: str | None) -> Scene:
    opened: dict[str, FieldItem] = {}
    items = []
    for entry in stored["items"][: MOST_ITEMS + 1]:
        source = json.dumps([entry.get("demo"), entry.get("field"), entry.get("file") or entry.get("data")])
        item = opened[source] = opened.get(source) or _opened(entry, folder, device)
        shown = (value for view in entry.get("views", {}).values() for value in view.values())
        if item.data is None and entry.get("data") and any(str(value).split(" ")[0] == ERROR for value in shown):
            item = replace(item, data=decoded_data(entry["data"], folder))
        for name, settings in entry.get("views", {}).items():
            # A demo's photographs may not be on this machine.
            usable = {key: value for key, value in settings.items() if item.field.pictures or value not in PHOTOGRAPHS}
            item = item.with_view(name, **usable)
        item = item.blended(entry["scalars"]) if entry.get("scalars") else item
        item = item.posed(Transform(**entry["pose"])).at(entry.get("time", item.time))
        item = _compared(replace(item, group=Group(**entry.get("group", {}))), entry, folder)
        action = BOTH if entry.get("action") == PICTURE and not item.field.pictures else entry.get("action", BOTH)
        items.append(item.acting(action, mark=entry.get("mark")) if isinstance(item, Item) else item)
    layers = {str(part): Layer(**layer) for part, layer in stored.get("layers", {}).items()}
    scene = Scene(items, int(stored.get("selected", 0)), layers=layers, style=Style(**stored.get("style", {})))
    return replace(scene, camera=_decode_camera(stored["camera"], scene.dim)) if stored.get("camera") else scene


def _decode_camera(stored: dict[str, Any], dim: int) -> Sight:
    width, height = map(int, stored["pixels"])
    axes = {name: frozen(stored[name], "The camera") for name in ("forward", "up") if name in stored}
    camera = Sight(frozen(stored["centre"], "The camera"), float(stored["height"]), (width, height), **axes)  # type: ignore[arg-type]
    camera = replace(camera, mirrored=bool(stored.get("mirrored")), turns=int(stored.get("turns", 0)))
    basis = np.array([camera.forward, camera.up, camera.right])
    upright = np.allclose(basis @ basis.T, np.eye(3), atol=1e-3)
    if not (
        upright and camera.centre.shape in ((2,), (dim,)) and 0 < camera.height < np.inf and min(width, height) > 0
    ):
        raise ValueError("its camera is impossible")
    return camera
