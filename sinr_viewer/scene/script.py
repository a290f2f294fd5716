"""A scene as a Python script that remakes its picture. Users' text goes in through `repr` alone."""

from sinr_viewer.geometry import Transform
from sinr_viewer.scene.items.actions import BOTH
from sinr_viewer.scene.items.base import SceneItem
from sinr_viewer.scene.items.fields import FieldItem, Item
from sinr_viewer.scene.items.panels import PREDICTION
from sinr_viewer.scene.items.sources import reading_of
from sinr_viewer.scene.scene import Scene
from sinr_viewer.scene.storage import camera_settings
from sinr_viewer.scene.style import Style


def script_of(scene: Scene, size: tuple[int, int] | str | None, background: str, dpi: float | None = None) -> str:
    names = {code: f"field{n + 1}" for n, code in enumerate(dict.fromkeys(item.opening() for item in scene.items))}
    lines = ["import sinr_viewer as sv", "", *(f"{name} = {code}" for code, name in names.items())]
    lines += ["items = [", *(f"    {_expression(item, names[item.opening()])}," for item in scene.items), "]"]
    if scene.camera:
        settings = camera_settings(scene.camera) | {"pixels": tuple(scene.camera.pixels)}
        lines.append(f"camera = sv.Sight({_keywords(settings)})")
    layers = ", ".join(f"{part!r}: sv.{layer!r}" for part, layer in scene.layers.items())
    more = ", camera=camera" * bool(scene.camera)
    more += f", layers={{{layers}}}" * bool(layers) + f", style=sv.{scene.style!r}" * (scene.style != Style())
    lines.append(f"scene = sv.Scene(items, selected={scene.selected}{more})")
    lines.append(
        f'sv.render(scene, "picture.png", size={size!r}, {f"dpi={dpi}, " * bool(dpi)}background={background!r})'
    )
    return "\n".join([*lines, ""])


def _expression(item: SceneItem, name: str) -> str:
    if isinstance(item, FieldItem) and item.data and item.data.files and item.shows_error:
        name = f"sv.compared({name}, {PREDICTION!r}, {reading_of(item.data)})"
    calls = [name, *[f"blended({item.latent.scalars.tolist()!r})"] * bool(len(item.latent.scalars))]
    if item.pose != Transform.identity(item.dim):
        calls.append(f"posed(sv.{item.pose!r})")
    if item.time is not None:
        calls.append(f"at({float(item.time)!r})")
    for view, usual in zip(item.views, (opened := item.as_opened()).views, strict=True):
        if changes := {key: value for key, value in view.settings().items() if value != usual.settings()[key]}:
            changes |= {} if view.shown else {"shown": False}
            calls.append(f"with_view({view.name!r}, {_keywords(changes)})")
    if isinstance(item, Item) and (item.action != BOTH or item.mark):
        calls.append(f"acting({item.action!r}, mark={item.mark!r})")
    expression = ".".join(calls)
    if not (isinstance(item, FieldItem) and isinstance(opened, FieldItem)) or item.comparison == opened.comparison:
        return expression
    if item.is_data or not (item.data and item.data.files):
        return f"sv.compared({expression}, {item.comparison!r})"
    return f"sv.compared({expression}, {item.comparison!r}, {reading_of(item.data)})"


def _keywords(values: dict[str, object]) -> str:
    return ", ".join(f"{key}={value!r}" for key, value in values.items())
