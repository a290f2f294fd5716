"""Errors, the truth, and where the demos' truth comes from."""

import dataclasses
import functools
import hashlib
import http.server
import io
import json
import tarfile
import threading
import zipfile

import numpy as np
import pytest

import sinr_viewer as sv
from sinr_viewer.demos import originals
from sinr_viewer.demos.data import demo_data
from sinr_viewer.demos.table import TABLE, Demo
from sinr_viewer.scene import Item, Scene
from sinr_viewer.scene.comparison import compared
from sinr_viewer.scene.probe import reading
from sinr_viewer.scene.scene import sight_of
from tests.fields import demo, helix, helix_mesh
from tests.test_fitting import LATTICE, vortex


def test_check_prints_the_figures_that_the_fit_stored(command, tmp_path):
    np.savetxt(tmp_path / "piv.txt", np.c_[LATTICE, vortex(LATTICE)])
    np.savetxt(tmp_path / "off.txt", np.c_[LATTICE, vortex(LATTICE) + np.array([3, 4])])
    command("fit", tmp_path / "piv.txt", "-o", tmp_path / "piv.sinr", "--steps", 150)
    report = json.loads(command("check", tmp_path / "piv.sinr", "--against", tmp_path / "piv.txt", "--json")[1])
    assert report["against"] == report["fit"]["final"] != report["fit"]["withheld"]
    assert report["equivariance"]["velocity"] < 1e-5
    assert "mean 5," in command("check", tmp_path / "piv.sinr", "--against", tmp_path / "off.txt")[1]
    status, _, errors = command("check", "bunny", "--against", tmp_path / "piv.txt")
    assert (status, "piv.txt: holds 2D 'velocity'" in errors) == (2, True)


def test_a_shapes_error_grows_when_it_is_moved_off_its_data():
    errors = sv.errors_against(sv.Transform.translate([0, 0.1, 0]) @ helix(), helix_mesh())["surface"]
    assert 0.04 < errors["mean"] < 0.1
    assert errors["max"] == pytest.approx(0.1, abs=0.02)


def test_the_truth_and_the_error_steer_with_the_prediction():
    data = sv.read(LATTICE, vortex(LATTICE))
    item = compared(Item.of(sv.fit(data, tolerance=0.02)), data=data)
    g = sv.Pose(rotate=30, scale=2, mirror=True).transform(item.field)
    truth, prediction, error = ((g @ (panel.field or item.field))(g @ LATTICE)["velocity"] for panel in item.panels)
    np.testing.assert_allclose(truth, vortex(LATTICE) @ g.matrix.T, atol=1e-6)
    np.testing.assert_allclose(error, prediction - truth, atol=1e-6)
    assert abs(error).max() > 0.01


def test_the_flows_truth_is_its_formula():
    truth, _, error = compared(Item.of(demo("flow")), data=demo_data("flow")).panels
    assert truth.field(np.zeros((1, 2)), 0.0)["velocity"].tolist() == [[0.5, 1]]
    assert 0 < error.display.ranges["velocity"][1] < 1e-4


def test_the_value_under_the_cursor():
    flow, bunny = Item.of(demo("flow")), Item.of(demo("bunny"))
    assert reading(flow, Scene((flow,)).home((99, 99)), np.zeros(2)) == "at (0, 0)\nvelocity (0.5, 1)"
    assert reading(flow, Scene((flow,)).home((99, 99)), np.array([4.0, 0])) == ""
    place, occupancy, _, normal = reading(bunny, sight_of(bunny.reach(), (99, 99)), np.array([0, 0.08, 9])).splitlines()
    assert place.startswith("at (0, 0.08, 0.05")
    assert float(occupancy.split()[1]) > 0.9
    assert float(normal.strip(")").split()[-1]) > 0.8


@pytest.fixture
def makers(tmp_path, monkeypatch):
    """A server on loopback that has the bunny's archive and a zipped flow, with contents of our own."""
    content = helix_mesh().export(file_type="ply")
    with tarfile.open(tmp_path / "bunny.tar.gz", "w:gz") as tar:
        member = tarfile.TarInfo("bunny/reconstruction/bun_zipper.ply")
        member.size = len(content)
        tar.addfile(member, io.BytesIO(content))
    with zipfile.ZipFile(tmp_path / "flow.zip", "w") as zipped:
        zipped.writestr("other-gt-flow/Dimetrodon/flow10.flo", b"not what the checksum says")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        url, (bunny,), (flow, *_) = (
            f"http://127.0.0.1:{server.server_port}/",
            TABLE["bunny"].originals,
            TABLE["dimetrodon"].originals,
        )
        bunny = dataclasses.replace(bunny, url=url + "bunny.tar.gz", sha256=hashlib.sha256(content).hexdigest())
        monkeypatch.setitem(TABLE, "bunny", Demo("", "", "", 1, (bunny,)))
        monkeypatch.setitem(
            TABLE, "dimetrodon", Demo("", "", "", 1, (dataclasses.replace(flow, url=url + "flow.zip"),))
        )
        monkeypatch.setattr(originals, "_cache", lambda: tmp_path / "cache")
        monkeypatch.delenv("SINR_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield tmp_path
        server.shutdown()


def test_originals_are_downloaded_only_on_request_and_then_kept(makers):
    with pytest.raises(sv.InputError, match="--download"):
        demo_data("bunny")
    assert len(demo_data("bunny", download=True).faces) == len(helix_mesh().faces)
    (makers / "bunny.tar.gz").unlink()
    assert len(demo_data("bunny").faces) == len(helix_mesh().faces)


def test_a_wrong_or_missing_download_is_refused_and_not_kept(makers):
    (makers / "bunny.tar.gz").unlink()
    for name, cause in (("dimetrodon", "wrong checksum"), ("bunny", "404")):
        with pytest.raises(sv.InputError, match=cause):
            demo_data(name, download=True)
        assert originals.find_originals(name) is None
