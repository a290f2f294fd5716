"""Small, quick fits. benchmarks/accuracy.py has the full ones."""

import signal
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
import trimesh

import sinr_viewer as sv
from sinr_viewer.fitting.training import Run
from tests.fields import helix, helix_mesh, points_in_support


def vortex(points):
    x, y = points.T
    return np.c_[-y, x] * np.exp(-(x**2 + y**2))[:, None]


LATTICE = np.stack(np.meshgrid(np.linspace(-2, 2, 25), np.linspace(-2, 2, 25)), axis=2).reshape(-1, 2)


@pytest.mark.parametrize("steps", [None, 40])
def test_a_fit_is_reproducible_and_leaves_the_global_random_state_alone(steps, tmp_path):
    state = torch.get_rng_state()
    for source in ([LATTICE, vortex(LATTICE)], [trimesh.creation.box()]):
        fields = [sv.fit(sv.read(*source), steps=steps, seed=3, device="cpu", recipe="grids") for _ in range(2)]
        points = points_in_support(fields[0], 50)
        np.testing.assert_equal(*(field(points) for field in fields))
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 1e7), (1e-6, 0), (1e6, 0)])
def test_values_fit_as_well_in_any_unit_and_anywhere(scale, shift):
    field = sv.fit(LATTICE * scale + shift, vortex(LATTICE) * scale)
    between = np.random.default_rng(0).uniform(-2, 2, (500, 2))
    assert abs(field(between * scale + shift)["velocity"] / scale - vortex(between)).mean() < 0.004
    np.testing.assert_allclose(field.latent.origin, shift, atol=1e-9 * scale)


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e7), (1e-6, 0), (1e6, 0)])
def test_a_shape_fits_as_well_in_any_unit_and_anywhere(scale, shift):
    mesh = helix_mesh()
    field = sv.fit(mesh.vertices * scale + shift, faces=mesh.faces)
    moved, usual = (fitted.about.fit.final["surface"] for fitted in (field, helix()))
    assert moved["chamfer"] == pytest.approx(usual["chamfer"], rel=0.3)
    assert moved["chamfer"] < 6e-4
    assert moved["area_ratio"] == pytest.approx(1, abs=0.05)


def test_a_bare_cloud_becomes_one_wall():
    field = sv.fit(trimesh.creation.icosphere(4).vertices * [1, 0.7, 0.5])
    mesh = sv.surface(field, 64)
    assert abs(np.linalg.norm(mesh.vertices / [1, 0.7, 0.5], axis=1) - 1).mean() < 0.003
    assert field([[0, 0, 0.48], [0, 0, 0.52]])["distance"] == pytest.approx([-0.02, 0.02], abs=0.005)
    assert field.about.fit.withheld["surface"]["count"] == 128


def test_the_withheld_error_is_of_data_that_the_fit_has_not_seen():
    """Noise can be learnt by heart, but cannot be predicted."""
    record = sv.fit(LATTICE, np.random.default_rng(0).normal(size=len(LATTICE))).about.fit
    assert record.withheld["value"]["relative_rms"] > 0.8
    assert record.final["value"]["relative_rms"] < 0.2


def test_a_few_wild_vectors_do_not_spoil_a_measured_flow(tmp_path):
    values = vortex(LATTICE)
    values[[100, 300, 312]] = [[50, -80], [1e6, 0], [-9, 9]]
    np.savetxt(tmp_path / "piv.txt", np.c_[LATTICE, values])
    assert abs(sv.fit(tmp_path / "piv.txt")(LATTICE)["velocity"] - vortex(LATTICE)).max() < 0.05


def test_a_series_has_a_time(tmp_path):
    for number in (1, 2, 10):
        np.savetxt(tmp_path / f"run{number}.txt", np.c_[LATTICE, vortex(LATTICE) * number])
    field = sv.fit(sorted(tmp_path.iterdir()), time_step=0.5)
    assert field.about.time_range == (0, 4.5)
    speeds = [field([[1, 0]], time=time)["velocity"][0, 1] * np.e for time in (0, 0.5, 4.5)]
    assert speeds == pytest.approx([1, 2, 10], abs=0.3)


def test_a_smooth_function_gets_sines_and_a_rough_one_gets_grids():
    smooth = sv.fit(vortex, bounds=[[-2, -2], [2, 2]], steps=1)
    assert abs(smooth(LATTICE)["velocity"] - vortex(LATTICE)).max() < 1e-4
    rough = sv.fit(lambda x: np.sign(x[:, 0] * x[:, 1]), bounds=[[-2, -2], [2, 2]], steps=100)
    assert (smooth.about.fit.recipe, rough.about.fit.recipe) == ("sines", "grids")


def test_the_papers_recipe_is_a_plain_mlp_that_is_as_steerable(tmp_path):
    shape = sv.fit(trimesh.creation.icosphere(2), recipe="paper", steps=150)
    flow = sv.fit(
        replace(sv.read(LATTICE, vortex(LATTICE)), axes=np.array([[0, 0.5], [1, 0]])), recipe="paper", steps=300
    )
    assert list(shape.channels) == ["occupancy", "normal"]
    assert shape([[0.99, 0, 0], [0.1, 0, 0]])["occupancy"].round().tolist() == [1, 0]
    assert shape([[0, -1, 0]])["normal"][0] @ [0, -1, 0] > 0.98
    assert flow.about.fit.final["velocity"]["relative_rms"] < 0.05
    for field in (shape, flow):
        field.save(tmp_path / "paper.sinr")
        g = sv.Transform(-30 * np.eye(field.dim)[::-1], np.ones(field.dim))
        assert max(sv.equivariance_error(sv.load(tmp_path / "paper.sinr"), g).values()) < 1e-5


def test_a_stopped_fit_is_no_worse_than_one_with_no_budget(monkeypatch):
    monkeypatch.setattr("sinr_viewer.fitting.training._REPORT_EVERY", 0)
    stop, reports, values = threading.Event(), [], np.sign(LATTICE[:, 0] + LATTICE[:, 1] ** 2)

    def watch(progress):
        reports.append(progress.error)
        if len(reports) > 10:
            stop.set()

    record = sv.fit(LATTICE, values, steps=100_000, watch=watch, stop=stop).about.fit
    assert record.stopped
    assert record.steps < 20
    assert record.final["value"]["rms"] <= sv.fit(LATTICE, values).about.fit.final["value"]["rms"]


def test_a_time_budget_ends_a_fit(monkeypatch):
    """By a clock of the test's own, on which each step takes a second."""
    monkeypatch.setattr(Run, "elapsed", property(lambda run: float(run.steps_done)))
    assert 36 <= sv.fit(LATTICE, vortex(LATTICE), seconds=40, recipe="grids").about.fit.steps <= 40


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_saves_what_there_is(tmp_path):
    np.savetxt(tmp_path / "piv.txt", np.c_[LATTICE, vortex(LATTICE)])
    arguments = ["fit", tmp_path / "piv.txt", "-o", tmp_path / "piv.sinr", "--seconds", "600", "--recipe", "grids"]
    usual = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [sys.executable, "-m", "sinr_viewer.cli", *arguments], stderr=subprocess.PIPE, preexec_fn=usual
    ) as child:
        child.stderr.read(10)
        child.send_signal(signal.SIGINT)
        assert b"Traceback" not in child.communicate(timeout=120)[1]
    assert child.returncode == 130
    assert sv.load(tmp_path / "piv.sinr").about.fit.stopped


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"seconds": 0}, "seconds"), ({"steps": -1}, "steps"), ({"seed": -1}, "seed"), ({"recipe": "x"}, "paper")],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(sv.InputError, match=cause):
        sv.fit(LATTICE, vortex(LATTICE), **options)


def test_smooth_values_get_sines_unless_they_hide_a_small_feature():
    points = np.random.default_rng(0).uniform(-1, 1, (4000, 3))
    values = np.sin(points).sum(axis=1)
    assert sv.fit(points, values, steps=2).about.fit.recipe == "sines"
    values[7] += 0.5
    assert sv.fit(points, values, steps=2).about.fit.recipe == "grids"
