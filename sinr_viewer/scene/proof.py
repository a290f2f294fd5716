"""The numbers behind what is on screen."""

import numpy as np

from sinr_viewer.measure import equivariance_error
from sinr_viewer.scene.actions import ENCODED, PASSIVE, acted_on
from sinr_viewer.scene.comparison import CONVENTIONAL
from sinr_viewer.scene.encoding import describe_gap
from sinr_viewer.scene.item import Item
from sinr_viewer.scene.probe import listed
from sinr_viewer.views.marks import marked_channel


def live_errors(item: Item) -> dict[str, float]:
    """The equivariance error at the item's pose: of each channel, or of each network that is shown beside it."""
    if item.comparison != CONVENTIONAL:
        return equivariance_error(acted_on(item.field, item.action), item.pose, time=item.time)
    errors = (equivariance_error(panel.field or item.field, item.pose, time=item.time) for panel in item.panels)
    return {panel.title: max(error.values()) for panel, error in zip(item.panels, errors, strict=True)}


def marked_values(item: Item) -> str:
    """The vector at the highlighted point, before and after, or in the passive view its coefficients."""
    if item.action in ENCODED:
        return describe_gap(item.encoded_pose, item.pose, item.action)
    if item.mark is None:
        return ""
    name, point = marked_channel(item.field), np.array([item.mark])
    before, kind = item.field(point, item.time)[name], item.field.channels[name].type
    if item.action == PASSIVE:
        shares = np.linalg.solve((item.pose @ item.field.latent).frame, before[0])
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
