"""What a default fit promises: few bytes, a stated error, less noise, and plain words when it falls short."""

import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import sinr_viewer as sv
from sinr_viewer.fields.coding import coded, decoded
from sinr_viewer.fields.networks.wavelets import analysed, synthesised
from tests.fields import helix_mesh

SQUARE = np.indices((90, 90)).reshape(2, -1).T / 89
RIPPLES = np.sin(40 * SQUARE[:, 0] ** 2) * np.abs(np.cos(23 * SQUARE[:, 1] + SQUARE[:, 0]))


def vortices(points):
    """A flow, and its vorticity."""
    x, y = 6 * points.T
    return np.c_[np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)], 12 * np.sin(x) * np.sin(y)


def noisy_vortices():
    noise = 0.03 * np.random.default_rng(0).normal(size=SQUARE.shape)
    return sv.read(SQUARE, vortices(SQUARE)[0] + noise, nature="measured")


def rms(values):
    return np.sqrt(np.mean(values**2))


def stored(field, folder):
    field.save(folder / "a.sinr")
    return sv.load(folder / "a.sinr"), (folder / "a.sinr").stat().st_size


@given(arrays(np.int32, st.lists(st.integers(0, 9), min_size=1, max_size=3).map(tuple)))
def test_whole_numbers_are_stored_exactly(numbers):
    np.testing.assert_array_equal(decoded(coded(numbers), numbers.shape), numbers)


@given(st.lists(st.integers(1, 23), min_size=1, max_size=3))
def test_the_wavelet_transform_is_undone(shape):
    table = torch.randn(2, *shape, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(synthesised(analysed(table), shape), table, atol=1e-4, rtol=0)


def test_a_tolerance_is_met_by_what_is_stored_and_a_looser_one_takes_fewer_bytes(tmp_path):
    sizes = []
    for tolerance in (1e-4, 3e-2):
        field, size = stored(sv.fit(SQUARE, RIPPLES, tolerance=tolerance), tmp_path)
        error = rms(field(SQUARE)["value"] - RIPPLES)
        assert tolerance / 2 < error <= tolerance
        assert field.about.fit.final["value"]["rms"] == pytest.approx(error, rel=1e-3)
        sizes.append(size)
    assert sizes[0] > 2 * sizes[1]


@pytest.mark.parametrize(("source", "size"), [((SQUARE, RIPPLES), 8000), ((helix_mesh(),), 40_000)])
def test_a_size_is_kept_and_used(source, size, tmp_path):
    assert 0.75 * size < stored(sv.fit(*source, size=f"{size // 1000} KB"), tmp_path)[1] <= size


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": 50}, "cannot be smaller than"),
        ({"size": "small"}, "like 100kB"),
        ({"tolerance": 0}, "positive"),
        ({"smoothing": -1}, "from 0"),
        ({"size": "1MB", "recipe": "paper"}, "fixed size"),
    ],
)
def test_a_wish_that_cannot_be_met_is_named(options, cause):
    with pytest.raises(sv.InputError, match=cause):
        sv.fit(SQUARE, RIPPLES, **options)


def test_a_budget_trains_a_decoder_that_lowers_the_error():
    plain, trained = (sv.fit(SQUARE, RIPPLES, size="7kB", steps=steps) for steps in (None, 300))
    assert plain.network.body.decoder is None
    usual, longer = (sv.fit(SQUARE, RIPPLES, steps=steps) for steps in (None, 300))
    assert longer.network.body.decoder is not None
    assert longer.about.fit.final["value"]["rms"] < usual.about.fit.final["value"]["rms"]
    assert trained.about.fit.final["value"]["rms"] <= plain.about.fit.final["value"]["rms"]


def test_noise_is_smoothed_away_unless_that_is_refused():
    data, truth = noisy_vortices(), vortices(SQUARE)[1]
    u, v = noisy_vortices().as_field()(SQUARE)["velocity"].T.reshape(2, 90, 90)
    differences = (np.gradient(v, 1 / 89, axis=0) - np.gradient(u, 1 / 89, axis=1)).ravel()
    smooth, exact = sv.fit(data), sv.fit(data, smoothing=0)
    assert smooth.about.fit.smoothing > 1
    assert rms(smooth(SQUARE, channels="vorticity")["vorticity"] - truth) < 0.3 * rms(differences - truth)
    assert exact.about.fit.final["velocity"]["rms"] < 0.005


def test_no_density_is_negative_beside_a_shock():
    density = np.where(SQUARE[:, 0] + 0.3 * SQUARE[:, 1] < 0.5, 8.0, 0.01)
    found = sv.fit(SQUARE, density)(np.random.default_rng(0).random((100_000, 2)))["value"]
    assert 0 < found.min() < found.max() < 8.3


def test_a_bump_is_fitted_as_well_in_kelvin(data):
    field = sv.fit(data.parent / "cases/kelvin.vti")
    assert field.about.fit.final["T"]["max"] < 0.02


def test_a_poor_fit_says_so():
    noise = np.random.default_rng(0).normal(size=len(SQUARE)) + 300
    assert "worse than plain interpolation" in " ".join(sv.fit(SQUARE, noise, size="6kB").about.fit.warnings)
    assert not sv.fit(SQUARE, noise).about.fit.warnings


@pytest.mark.parametrize("recipe", ["default", "sines", "paper"])
def test_no_recipe_goes_far_beyond_the_data(recipe, data):
    measured = sv.read(next(data.glob("piv/davis/*")), array="velocity")
    field = sv.fit(measured, recipe=recipe, steps=20)
    assert abs(field(field.random_points(50_000))["velocity"]).max() < 1.1 * abs(measured.values).max()


def test_a_stray_point_does_not_ruin_a_cloud(data):
    mesh = sv.surface(sv.fit(data.parent / "cases/stray_point.xyz"), 96)
    assert mesh.area == pytest.approx(4 * np.pi * 0.1**2, rel=0.03)


def test_a_thin_wire_is_kept():
    wire = trimesh.creation.cylinder(0.15, segment=[[0, 0, 52], [20, 7, 80]], sections=12)
    field = sv.fit(trimesh.creation.box([100] * 3) + wire)
    vertices = sv.surface(field).vertices
    on_wire = vertices[vertices[:, 2] > 51]
    assert np.histogram(on_wire[:, 2], 14, (52, 80))[0].all()
    assert abs(field(wire.triangles_center)["distance"]).mean() < 0.05
    assert not field.about.fit.warnings


@pytest.mark.parametrize("triangles", [None, 500])
def test_a_closed_mesh_comes_back_closed_within_a_budget(triangles, command, tmp_path):
    sv.fit(truth := trimesh.creation.annulus(0.5, 1, 0.4)).save(tmp_path / "a.sinr")
    budget = ["--triangles", triangles] if triangles else []
    assert command("export", tmp_path / "a.sinr", "-o", tmp_path / "a.stl", *budget)[0] == 0
    mesh = trimesh.load_mesh(tmp_path / "a.stl")
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(truth.volume, rel=0.02)
    assert triangles is None or 0.9 * triangles < len(mesh.faces) <= triangles


def test_labels_that_touch_stay_apart():
    labels = np.zeros((20, 20, 20), np.uint8)
    labels[3:10, 3:17, 3:17], labels[10:17, 3:17, 3:17] = 1, 2
    mesh = sv.surface(sv.fit(labels))
    assert [piece.is_watertight for piece in trimesh.Trimesh(mesh.vertices, mesh.faces).split()] == [True, True]


def test_an_encoder_trains_in_the_budget_with_progress():
    stages = []
    field = sv.fit(helix_mesh(), encoder=True, steps=7, watch=lambda progress: stages.append(progress.stage))
    assert (field.about.fit.steps, stages[-1]) == (7, "encoder")
    assert field.encoder is not None
