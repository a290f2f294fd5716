import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import sinr_viewer as sv
from sinr_viewer.demos import locate
from tests.fields import demo, patch, points_in_support

STORED = Path(__file__).parent / "stored"


def rewritten(path, change):
    with safetensors.safe_open(locate("flow"), "numpy") as file:
        header, arrays = (
            json.loads(file.metadata()["sinr"]),
            safetensors.numpy.load_file(locate("flow")),
        )
    change(header, arrays)
    path.write_bytes(safetensors.numpy.save(arrays, {"sinr": json.dumps(header)}))


BAD_FILES = {
    "empty": (lambda path: path.write_bytes(b""), "empty"),
    "truncated": (lambda path: path.write_bytes(locate("flow").read_bytes()[:-100]), "truncated"),
    "pickle": (lambda path: path.write_bytes(pickle.dumps({"weights": [1.0] * 50})), "not a .sinr"),
    "foreign": (lambda path: safetensors.numpy.save_file({"w": np.ones(3)}, path), "something else"),
    "newer": (lambda path: rewritten(path, lambda h, a: h.update(version=99)), "newer format version 99"),
    "incomplete": (lambda path: rewritten(path, lambda h, a: a.pop("field/head.bias")), "damaged"),
    "huge": (
        lambda path: rewritten(path, lambda h, a: h["networks"]["field"]["settings"].update(width=10**12)),
        "damaged",
    ),
    "nan": (lambda path: rewritten(path, lambda h, a: a["field/head.bias"].fill(np.nan)), "not finite"),
    "missing": (lambda path: None, "No such file"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_gets_one_message(kind, tmp_path, command):
    make, cause = BAD_FILES[kind]
    make(tmp_path / "model.sinr")
    status, _, errors = command("render", tmp_path / "model.sinr", "-o", tmp_path / "out.png")
    assert status == 2
    assert errors.count("\n") == 1
    assert "model.sinr" in errors
    assert cause in errors


@pytest.mark.parametrize("make", [lambda: demo("bunny"), lambda: demo("flow"), patch])
def test_a_saved_field_is_the_same_field(make, tmp_path):
    field = make()
    field = sv.Transform(np.diag([-2.0, 3, 1][: field.dim]), np.full(field.dim, 1e7)) @ field
    field.save(tmp_path / "field.sinr")
    loaded, points = sv.load(tmp_path / "field.sinr"), points_in_support(field, 300)
    assert (loaded.about, loaded.channels) == (field.about, field.channels)
    np.testing.assert_equal(loaded(points), field(points))
    np.testing.assert_equal(loaded.support.mask, field.support.mask)


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full_disk(path, content):
        with path.open("wb") as stream:
            stream.write(content[:10])
        raise OSError(28, "No space left on device")

    (tmp_path / "field.sinr").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(sv.InputError, match="No space left"):
        demo("flow").save(tmp_path / "field.sinr")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"field.sinr": "old"}


@pytest.mark.parametrize("path", sorted(STORED.glob("*.sinr")), ids=lambda path: path.name)
def test_files_of_every_format_version_give_the_values_that_they_always_gave(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    if "z" in expected:
        field, seen = sv.load(path), np.array(expected["seen"])
        found = field.encode(seen) if field.dim == 3 else sv.align(field, seen) @ field
        np.testing.assert_allclose(
            found.latent.to_world.homogeneous(), expected["z"], atol=1e-4 if field.dim == 3 else 0.02
        )
    if "ahead" in expected:
        found = sv.forecast(sv.load(path), sv.load(path), steps=4)(expected["points"], 4)["velocity"]
        np.testing.assert_allclose(found, expected["ahead"], atol=1e-4)
    if "covered" in expected:
        assert sv.load(path).covers(expected["points"], expected["time"]).tolist() == expected["covered"]
    for name, values in sv.load(path)(expected["points"], expected["time"]).items():
        np.testing.assert_allclose(values, expected[name], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("path", sorted(STORED.glob("*.sinr")), ids=lambda path: path.name)
def test_saving_a_file_of_any_version_again_loses_nothing(path, tmp_path):
    (field := sv.load(path)).save(tmp_path / "again.sinr")
    again, points = sv.load(tmp_path / "again.sinr"), points_in_support(field, 200)
    np.testing.assert_equal(again(points), field(points))
    assert (again.about, again.encoder is None) == (field.about, field.encoder is None)
