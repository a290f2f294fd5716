"""Dragged vortices, an observer's sliders, and a module that is followed while it trains."""

import numpy as np
import torch

import sinr_viewer as sv
from napari_sinr.launch import follow_training
from sinr_viewer.scene.handles import grip, with_vortex
from tests.window.pixels import unlike


def test_a_dragged_vortex_changes_the_forecast_at_once(window, messages):
    window.open("turbulence")
    item, sight = window.controller.item, window.controller.sight()
    before, forecast = window.pixels(), (slice(215, 265), slice(120, 230))
    start = item.sheet.shifts[0] + item.view("vortices").clockwise[1]
    window.controller.update(moved := grip(item, sight, start)(np.add(start, [-1, 3])))
    np.testing.assert_allclose(moved.view("vortices").clockwise[1], [2.8, 5.2])
    moving, settled = window.moving()[forecast], window.settled()[forecast]
    assert unlike(moving, settled, blur=2) < 0.02 < unlike(settled, before[forecast], blur=2)
    counts = []
    for _ in range(3):
        view = (moved := with_vortex(moved, sight, item.sheet.shifts[0] + 0.5)).view("vortices")
        counts.append((len(view.anticlockwise), len(view.clockwise)))
    assert counts == [(4, 3), (3, 4), (3, 3)]
    assert not messages


def test_an_observer_has_sliders_and_a_module_is_followed_with_sliders_on_its_scalars(window, messages):
    before = window.open("flow", observer=True)
    window["time"].setValue(3)
    window["observer_x"].setValue(1.5)
    assert unlike(window.settled(), before) > 0.02
    np.testing.assert_allclose(window.controller.item.steered.box.bounds(), [[-np.pi] * 2, [np.pi] * 2], atol=1e-9)
    module, x = sv.SINR(2, {"heat": "scalar"}, scalars=1), 2 * torch.rand(200, 2) - 1
    before, optimiser = window.open(module), torch.optim.Adam(module.parameters(), 0.01)
    window["s_1"].setValue(2)
    assert unlike(other := window.settled(), before) > 0.1
    follow_training(window.controller.viewer, module)
    first = window.controller.item
    for _ in range(5000):
        optimiser.zero_grad()
        (module(x)["heat"] - x[:, 0]).square().mean().backward()
        optimiser.step()
        if window.controller.item is not first:
            break
    assert window.controller.item.field is not first.field
    assert window.controller.item.latent.scalars.tolist() == [2]
    assert unlike(window.settled(), other) > 0.1
    assert not messages
