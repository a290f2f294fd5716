"""Every path through the product, on a simulated strict GPU. tests/test_devices.py runs this file, once for each kind.

It shows mixed devices, missing kernels, transfers and who holds the lock, but not a kernel's own bugs.
"""

import os
import pickle
import threading
import traceback

import numpy as np
import pytest
import pyvista
import torch

import sinr_viewer as sv
from sinr_viewer import steerable as st
from sinr_viewer.extract.grids import Grid
from sinr_viewer.fields import devices
from sinr_viewer.fitting.cloud_encoder import with_encoder
from sinr_viewer.fitting.picture_encoder import with_picture_encoder
from sinr_viewer.fitting.training import Run
from tests import strict_device
from tests.fields import Swirl, flow_with_frames, helix_mesh, points_in_support

LIKE = os.environ["SIMULATED_DEVICE"]
GPU = strict_device.install(LIKE)
devices.available_devices = lambda: [str(GPU), "cpu"]

SQUARE = np.indices((48, 48)).reshape(2, -1).T / 47
CUBE = np.indices((13, 13, 13)).reshape(3, -1).T / 12
SWIRL = np.sin(3 * SQUARE[:, ::-1])
TENSORS = CUBE[:, :, None] * CUBE[:, None] + np.diag([3.0, 2, 1])


@pytest.fixture(autouse=True)
def ran_on_the_device():
    before = strict_device.stats["ops"]
    yield
    assert strict_device.stats["ops"] > before
    assert not strict_device.excused


@pytest.fixture
def in_turn():
    """Where the tensors on the device are all ours, MPS is only ever called with the lock."""
    strays = []

    def watch():
        if LIKE == "mps" and not devices.MPS_TURN.depth:
            strays.append("".join(traceback.format_stack(limit=8)))

    strict_device.watchers.append(watch)
    yield
    strict_device.watchers.remove(watch)
    assert not strays, strays[0]


def assert_as_on_the_cpu(field, channels=None):
    points = points_in_support(field, 2500)
    here, there = (each(points, channels=channels or list(field.quantities)) for each in (field.to("cpu"), field))
    assert field.device == GPU
    for name, values in here.items():
        power = {"divergence": 1, "Q-criterion": 2}.get(name)  # These may cancel to nothing.
        size = np.abs(here["gradient"] ** power if power and "gradient" in here else values).max()
        # A derivative jumps at a cell's edge, and rounding may put a point on either side.
        assert np.quantile(np.abs(there[name] - values), 0.995) < 1e-3 * size + 1e-6, name


@pytest.mark.parametrize("name", sv.DEMOS)
def test_a_demo_loads_and_evaluates(name, in_turn):
    field = sv.load(name)
    assert_as_on_the_cpu(sv.Pose(scale=2, mirror=True).transform(field) @ field)


FITS = {
    "mesh": lambda: sv.fit(helix_mesh(), steps=2),
    "cloud": lambda: sv.fit(helix_mesh().vertices, steps=2),
    "paper shape": lambda: sv.fit(helix_mesh(), steps=2, recipe="paper"),
    "family of shapes": lambda: sv.fit([helix_mesh(), helix_mesh().apply_scale([1, 2, 1])], family=True, steps=2),
    "grids": lambda: sv.fit(SQUARE, SWIRL, steps=3, recipe="grids"),
    "uneven grids": lambda: sv.fit(SQUARE**2, SWIRL, steps=3, recipe="grids"),
    "sines": lambda: sv.fit(SQUARE, SWIRL, steps=3, recipe="sines"),
    "paper": lambda: sv.fit(SQUARE, SWIRL, steps=3, recipe="paper"),
    "periodic": lambda: sv.fit(SQUARE, SWIRL, steps=3, recipe="grids", periodic=True),
    "incompressible": lambda: sv.fit(CUBE, CUBE[:, [1, 2, 0]], steps=3, recipe="grids", incompressible=True),
    "series": lambda: sv.fit(np.r_[SQUARE, SQUARE], np.r_[SWIRL, -SWIRL], times=np.repeat([0, 1], 48**2), steps=3),
    "optical flow": lambda: sv.fit(SWIRL.reshape(48, 48, 2), steps=3),
    "diffusion": lambda: sv.fit(CUBE, TENSORS, types="diffusion", steps=3, recipe="grids"),
    "family of flows": lambda: sv.fit([sv.read(SQUARE, SWIRL), sv.read(SQUARE, -SWIRL)], family=True, steps=3),
}


@pytest.mark.parametrize("kind", FITS)
def test_a_fit_runs_and_is_saved(kind, in_turn, tmp_path):
    FITS[kind]().save(tmp_path / "fit.sinr")
    assert_as_on_the_cpu(sv.load(tmp_path / "fit.sinr"))


def test_tensors_on_the_device_stay_there():
    field = sv.fit(CUBE, TENSORS, steps=2, recipe="grids")
    points = torch.tensor(CUBE[:5], dtype=torch.float32).to(GPU)
    largest = field(points, channels=["largest principal"])["largest principal"]
    assert largest.device == GPU
    np.testing.assert_allclose(largest.cpu(), np.linalg.eigvalsh(field(CUBE[:5])["tensor"])[:, -1], rtol=1e-4)
    turned = sv.Transform.rotate_degrees(90) @ torch.tensor([[1, 2]]).to(GPU)
    assert (turned.device, turned.cpu().tolist()) == (GPU, [[-2, 1]])


def test_a_wrapped_module_takes_points_on_the_device():
    module = Swirl()
    module.register_buffer("unit", torch.ones(1))
    field, points = (
        sv.wrap(module.to(GPU), {"v": "vector"}, bounds=[[-3, -3], [3, 3]]),
        torch.tensor([[1.0, 2]]).to(GPU),
    )
    np.testing.assert_allclose(field(points)["v"], [[-2, 1]], atol=1e-6)
    assert field.covers(points).tolist() == [True]


def test_encoders_are_trained_and_used(in_turn):
    bunny = sv.load("bunny")
    assert with_encoder(bunny, Run(steps=2)).encoder is not bunny.encoder
    found = bunny.encode(sv.surface(bunny, 32).vertices + 1)
    np.testing.assert_allclose(found.latent.origin, bunny.latent.origin + 1, atol=0.01)
    frame = np.random.default_rng(0).integers(255, size=(48, 48, 3), dtype=np.uint8)
    flow = sv.fit(flow_with_frames(SWIRL.reshape(48, 48, 2), [frame], "flow"), steps=2)
    assert with_picture_encoder(flow, Run(steps=2)).encoder is not None


def test_a_shape_is_aligned(in_turn):
    bunny = sv.load("bunny")
    g = sv.Transform.rotate_degrees(20, 90, 0)
    np.testing.assert_allclose(sv.align(bunny, g @ sv.surface(bunny, 48).vertices).matrix, g.matrix, atol=0.01)


@pytest.mark.parametrize(
    ("demo", "name", "read"),
    [
        ("bunny", "a.ply", lambda path: pyvista.read(path).area),
        ("bunny", "a.vti", lambda path: pyvista.read(path)["distance"]),
        ("flow", "a.npy", np.load),
    ],
)
def test_an_export_is_as_on_the_cpu(demo, name, read, in_turn, tmp_path):
    there, here = (read(sv.export(sv.load(demo, device=d), tmp_path / name, resolution=48)) for d in (None, "cpu"))
    np.testing.assert_allclose(there, here, atol=1e-4)


def test_a_picture_is_drawn(in_turn, tmp_path):
    assert sv.render(sv.open_item("dimetrodon"), tmp_path / "a.png", size=(300, 200)).stat().st_size > 5000


def test_streamlines_upload_only_their_points(in_turn):
    field = sv.load("flow")
    sv.streamlines(field, points_in_support(field, 3000) / 2, 0.01, steps=1)
    before = strict_device.stats["uploads"]
    sv.streamlines(field, points_in_support(field, 100), 1.0)
    assert strict_device.stats["uploads"] == before
    sv.streamlines(field, points_in_support(field, 3000) / 2, 0.1, steps=5)
    assert strict_device.stats["uploads"] - before <= 2 * 4 * 5  # The points and their time, in each batch.


def test_a_worker_chooses_its_own_device(monkeypatch):
    grid = Grid.of(sv.load("flow"), 64)
    expected, sent = grid.array(), pickle.dumps(grid)
    assert b"strict" not in sent
    assert pickle.loads(sent).field.device == GPU
    monkeypatch.setattr(devices, "available_devices", lambda: ["cpu"])
    np.testing.assert_allclose(pickle.loads(sent).array(), expected, atol=1e-4)


def test_a_window_is_served_while_a_fit_runs(in_turn):
    stop, began = threading.Event(), threading.Event()

    def fit():
        with torch.autograd.set_multithreading_enabled(False):  # As the simulation has it on the main thread.
            sv.fit(SQUARE, SWIRL, steps=10**6, recipe="grids", stop=stop, watch=lambda _: began.set())

    fitting = threading.Thread(target=fit)
    fitting.start()
    try:
        assert began.wait(60)
        assert_as_on_the_cpu(sv.load("flow"))
        assert fitting.is_alive()
    finally:
        stop.set()
        fitting.join()


@pytest.mark.parametrize("kind", [st.Gradient, st.Laplacian, st.NormReLU])
def test_the_other_layers_run(kind):
    layer, image = kind(st.Fields.of("O(2)", "2 trivial")), torch.rand(1, 2, 9, 9)
    expected = layer(image).detach()
    np.testing.assert_allclose(layer.to(GPU)(image.to(GPU)).detach().cpu(), expected, atol=1e-5)


def test_steerable_layers_train():
    grey, hidden, mixed = (st.Fields.of("C_4", types) for types in ("trivial", "2 regular", "trivial + irrep(1)"))
    gated = st.Gated(mixed)
    net = st.Sequential(
        *(st.Conv(grey, hidden, 5), st.BatchNorm(hidden), st.Pointwise(hidden), st.SpatialPool(hidden)),
        *(st.Conv(hidden, gated.takes, 3), gated, st.GroupPool(mixed)),
    )
    net = st.Sequential(net, st.GlobalPool(net.gives))
    image = torch.randn(2, 1, 16, 16, generator=torch.Generator().manual_seed(0))
    expected, turn = net(image).detach(), grey.group.elements()[1]
    found = net.to(GPU)(grey.transform(turn, image.to(GPU)))
    found.sum().backward()
    np.testing.assert_allclose(found.detach().cpu(), expected, atol=1e-4)
    assert all(weight.grad.device == GPU for weight in net.parameters() if weight.numel())


def test_a_surfaces_layers_and_a_sinr_train():
    grey, hidden = (st.Fields.of("SO(2)", types) for types in ("trivial", "trivial + vector"))
    net = st.Sequential(
        st.GaugeConv(grey, hidden), st.SpatialPool(hidden), st.GaugeConv(hidden, grey), st.GlobalPool(grey)
    )
    sphere, z = sv.Manifold.sphere(1), sv.Latent(np.diag([2, -1]), [0, 0.2], [0.5])
    module = sv.SINR(2, {"velocity": "vector", "spin": "pseudo-scalar"}, body="grid", scalars=1)
    for own, given, run in (
        (net, torch.rand(2, 1, 42), lambda x: net(x, sphere)),
        (module, torch.rand(9, 2), lambda x: module(x, [z, z])["velocity"]),
    ):
        expected = run(given).detach()
        own.to(GPU)
        (found := run(given.to(GPU))).sum().backward()
        np.testing.assert_allclose(found.detach().cpu(), expected, atol=1e-4)
        assert all(weight.grad.device == GPU for weight in own.parameters() if weight.numel())
    np.testing.assert_allclose(module.as_field(z)(given)["velocity"], expected[0], atol=1e-4)


@pytest.mark.parametrize("incompressible", [False, True])
def test_walls_are_fitted(incompressible, in_turn):
    field = sv.fit(
        SQUARE[::5], SWIRL[::5] * SQUARE[::5, :1] ** 2, walls=[[0, 0], [0, 1]], incompressible=incompressible
    )
    assert not field(np.linspace([0, 0], [0, 1], 3000))["velocity"].any()
    assert_as_on_the_cpu(field)
