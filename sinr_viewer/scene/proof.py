"""The numbers behind what is on screen."""

import numpy as np

from sinr_viewer.analysis import equivariance_error
from sinr_viewer.scene.comparison import CONVENTIONAL
from sinr_viewer.scene.items.actions import ENCODED, PASSIVE, acted_on
from sinr_viewer.scene.items.base import SceneItem
from sinr_viewer.scene.items.encoding import describe_gap
from sinr_viewer.scene.items.fields import Comparison, FieldItem, Item
from sinr_viewer.scene.probe import listed
from sinr_viewer.views.kinds.marks import marked_channel


def live_errors(item: FieldItem) -> dict[str, float]:
    """The equivariance error at the item's pose: of each channel, or of each network that is shown beside it."""
    if not isinstance(item, Comparison) or item.comparison != CONVENTIONAL:
        field = acted_on(item.field, item.action) if isinstance(item, Item) else item.field
        return equivariance_error(field, item.pose, time=item.time)
    panels = [panel for panel in item.panels if panel.judged]
    errors = (equivariance_error(panel.field or item.field, item.pose, time=item.time) for panel in panels)
    return {panel.title.rpartition(" (")[0]: max(error.values()) for panel, error in zip(panels, errors, strict=True)}


def marked_values(item: SceneItem) -> str:
    """The vector at the highlighted point, before and after, or in the passive view its coefficients."""
    if not isinstance(item, Item):
        return ""
    if item.action in ENCODED:
        return describe_gap(item.encoded_pose, item.pose, item.action)
    if item.mark is None:
        return ""
    name, point = marked_channel(item.field), np.array([item.mark])
    before, kind = item.field(point, item.time)[name], item.field.channels[name].type
    if item.action == PASSIVE:
        shares = np.linalg.solve((item.pose @ item.latent).frame, before[0])
        terms = " ".join(f"{share:+.3g} v{index}" for share, index in zip(shares, "₁₂₃", strict=False))
        return f"x = {listed(point)}\nf(x) = {listed(before)}\n= {terms}"
    lines = {
        "g⁻¹x": point,
        "f(g⁻¹x; z)": before,
        "ρ(g) f(g⁻¹x; z)": kind.apply(item.pose.matrix, before),
        "x": item.pose @ point,
        "f(x; g·z)": item.steered(item.pose @ point, item.time)[name],
    }
    return "\n".join(f"{what} = {listed(values)}" for what, values in lines.items())
