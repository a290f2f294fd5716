"""A scene as a Python script that remakes its picture. Users' text goes in through `repr` alone."""

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Transform
from sinr_viewer.scene.actions import BOTH
from sinr_viewer.scene.item import Item
from sinr_viewer.scene.scene import Scene
from sinr_viewer.scene.storage import camera_settings
from sinr_viewer.views import views_for


def script_of(scene: Scene, size: tuple[int, int], background: str) -> str:
    for item in scene.items:
        if item.source is None:
            raise InputError(f"{item.name} is in no file, so a script could not open it. Save the field first.")
    names = {source: f"field{n + 1}" for n, source in enumerate(dict.fromkeys(item.source for item in scene.items))}
    lines = ["import sinr_viewer as sv", "", *(f"{name} = sv.open_item({source!r})" for source, name in names.items())]
    lines += ["items = [", *(f"    {_expression(item, names[item.source])}," for item in scene.items), "]"]
    settings = camera_settings(scene.sight(size) if scene.camera is None else scene.camera)
    settings["pixels"] = tuple(settings["pixels"])
    lines.append(f"camera = sv.Sight({_keywords(settings)})")
    lines.append(f"scene = sv.Scene(items, selected={scene.selected}, camera=camera)")
    lines.append(f'sv.render(scene, "picture.png", size={tuple(size)!r}, background={background!r})')
    return "\n".join([*lines, ""])


def _expression(item: Item, name: str) -> str:
    calls = [name, *[f"blended({item.field.latent.scalars.tolist()!r})"] * bool(len(item.field.latent.scalars))]
    if item.pose != Transform.identity(item.dim):
        calls.append(f"posed(sv.{item.pose!r})")
    if item.time is not None:
        calls.append(f"at({float(item.time)!r})")
    for view, usual in zip(item.views, views_for(item.field), strict=True):
        if changes := {key: value for key, value in view.settings().items() if value != getattr(usual, key)}:
            calls.append(f"with_view({view.name!r}, {_keywords(changes)})")
    if item.action != BOTH or item.mark:
        calls.append(f"acting({item.action!r}, mark={item.mark!r})")
    expression = ".".join(calls)
    if item.comparison == Item.of(item.field).comparison:
        return expression
    files = [str(path.resolve()) for path in item.data.files] if item.data else []
    return f"sv.compared({expression}, {item.comparison!r}{f', {files!r}' if files else ''})"


def _keywords(values: dict[str, object]) -> str:
    return ", ".join(f"{key}={value!r}" for key, value in values.items())
