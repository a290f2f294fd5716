"""A flow from its initial state: the solver, the demo's symmetries, and training on one's own series."""

import numpy as np
import pytest
import torch
import xarray

import sinr_viewer as sv
from sinr_viewer.demos import navier_stokes as solver

MODEL = sv.load("turbulence", device="cpu")
NODES = np.indices((64, 64))[::-1].reshape(2, -1).T * solver.SIDE / 64
STATE = solver.random_states(2, seed=77)[1]


def on_nodes(field, time=5.0):
    return field(NODES, time)["velocity"].reshape(64, 64, 2)


def gap(one, other):
    return np.linalg.norm(one - other) / np.linalg.norm(other)


def test_the_solver_carries_a_taylor_green_vortex_along_and_lets_it_decay():
    def exact(t):
        x, y = (NODES - [0.5 * t, 0]).T
        return (np.c_[np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)] * np.exp(-2e-3 * t) + [0.5, 0]).T.reshape(
            2, 64, 64
        )

    assert gap(solver.solved(torch.tensor(exact(0)).float()[None])[0, -1].numpy(), exact(5)) < 1e-4


def test_a_new_state_is_forecast_at_and_between_steps_without_divergence():
    field, truth = sv.forecast(MODEL, STATE.permute(1, 2, 0)), solver.solved(STATE[None])[0].permute(0, 2, 3, 1).numpy()
    assert gap(on_nodes(field), truth[20]) < 0.02 < 0.5 < gap(truth[0], truth[20])
    assert gap(on_nodes(field, 2.625), (9 * (truth[10] + truth[11]) - truth[9] - truth[12]) / 16) < 0.02
    assert np.abs(field(field.random_points(99), 3.3, channels=["divergence"])["divergence"]).max() < 1e-3


@pytest.mark.parametrize("scattered", [False, True])
def test_quarter_turns_mirrors_and_whole_cells_are_followed(scattered):
    rows = np.random.default_rng(0).choice(len(NODES), 51, replace=False)
    state = STATE.permute(1, 2, 0).numpy()

    def moved(g, grid):
        x, y = np.round(g.inverse() @ NODES * 64 / solver.SIDE).astype(int).T % 64
        return (grid[y, x] @ g.matrix.T).reshape(64, 64, 2)

    def ahead(g):
        given = (
            (g @ NODES[rows] % solver.SIDE, state.reshape(-1, 2)[rows] @ g.matrix.T) if scattered else [moved(g, state)]
        )
        return on_nodes(sv.forecast(MODEL, *given))

    rest, cell = ahead(sv.Transform.identity(2)), solver.SIDE / 32
    for g in (sv.Transform.rotate_degrees(90), sv.Transform.scale([-1, 1]), sv.Transform.translate([3 * cell, -cell])):
        assert gap(ahead(g), moved(g, rest)) < 1e-5
    assert gap(rest, solver.solved(STATE[None])[0, -1].permute(1, 2, 0).numpy()) < 0.5


def test_the_energy_falls_for_200_steps_even_with_no_limit():
    with torch.no_grad():
        future = MODEL.encoder(MODEL.encoder.encoded(solver.random_states(4, seed=78)), 200, limited=False)
    assert (MODEL.encoder.waves.energy(future.vorticity[:, :, None]).diff(dim=1) < 0).all()


def test_what_is_unlike_the_training_data_is_said_and_nonsense_is_refused():
    with pytest.warns(UserWarning, match="its speed is"):
        sv.forecast(MODEL, 6 * STATE.permute(1, 2, 0))
    with pytest.warns(UserWarning, match="divergent"):
        sv.forecast(MODEL, lambda x: 0.3 * np.sin(x), bounds=[[0, 0], [7, 7]])
    for act, cause in (
        (lambda: sv.forecast(sv.load("flow"), STATE), "cannot forecast"),
        (lambda: sv.forecast(MODEL, STATE), "rows, columns, 2"),
        (lambda: sv.forecast(MODEL, NODES[:9] + 99, NODES[:9]), "outside"),
        (lambda: sv.forecast(MODEL, MODEL, steps=0), "steps"),
        (lambda: sv.train_forecast(np.zeros((2, 8, 8, 2))), "4 or more"),
    ):
        with pytest.raises(sv.InputError, match=cause):
            act()


def test_dragged_vortices_make_a_new_forecast_and_a_new_truth_which_a_scene_keeps(tmp_path):
    item = sv.open_item("turbulence").with_view("vortices", anticlockwise=[(3, 3.6)], clockwise=[(3, 2.4)])
    sv.save_scene(sv.Scene([item]), tmp_path / "pair.scene.json")
    scene = sv.open_scene(tmp_path / "pair.scene.json")
    _, forecast, truth, error = (part.field for part in scene.parts(scene.home((99, 99))) if "background" in part.name)
    expected = solver.solved(solver.demo_state([(3, 3.6)], [(3, 2.4)])[None])[0, -1].permute(1, 2, 0).numpy()
    assert gap(on_nodes(truth), expected) < 1e-3 < gap(on_nodes(forecast), expected) < 0.02
    np.testing.assert_allclose(on_nodes(error), on_nodes(forecast) - on_nodes(truth))
    assert [path.name for path in tmp_path.iterdir()] == ["pair.scene.json"]


@pytest.mark.parametrize("periodic", [True, False])
def test_ones_own_series_in_its_own_units_trains_from_the_command_line(periodic, tmp_path, command):
    runs = solver.as_series(solver.solved(solver.random_states(4, seed=79), 6))["source"][
        :, :, : 32 if periodic else 24
    ]
    for index, run in enumerate(100 * runs):
        coordinates = {"time": 5 + 2.0 * np.arange(7), "y": 3 * np.arange(run.shape[1]) - 9.0, "x": 3.0 * np.arange(32)}
        arrays = {name: (("time", "y", "x"), run[..., k]) for k, name in enumerate("uv")}
        xarray.Dataset(arrays, coordinates).to_netcdf(tmp_path / f"run{index}.nc")
    status, out, _ = command(
        "train", *sorted(tmp_path.glob("*.nc")), "--steps", 200, "-o", model := tmp_path / "m.sinr"
    )
    assert status == 0
    assert "after 6 steps" in out
    assert list(sv.load(model).about.fit.periods) == ["x", "y"][: 1 + periodic]
    assert command("forecast", model, tmp_path / "run3.nc", "--steps", 6, "-o", tmp_path / "f.sinr")[0] == 0
    field, truth = sv.load(tmp_path / "f.sinr"), sv.read(tmp_path / "run3.nc").as_field()
    assert field.about.time_range == (5, 17)
    first, last = (truth(x := truth.source.frames[0].domain.nodes(), time)["velocity"] for time in (5, 17))
    assert gap(field(x, 17)["velocity"], last) < (0.15 if periodic else 0.6) * gap(first, last)
