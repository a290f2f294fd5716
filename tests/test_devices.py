"""What must hold on other people's machines: GPUs, torch's settings, Windows, and the declared libraries."""

import ast
import io
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

import sinr_viewer as sv
from sinr_viewer.cli import main
from sinr_viewer.data.guards import decoding
from sinr_viewer.fields import devices
from sinr_viewer.fitting.adam import Adam
from tests.fields import demo, patch, points_in_support

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("like", ["cuda", "mps"])
def test_every_path_runs_on_a_simulated_device(like):
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:napari", "tests/device_paths.py"]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | {"SIMULATED_DEVICE": like}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-5000:]


def test_the_default_is_neither_mps_nor_a_card_that_has_no_kernels(monkeypatch):
    def no_kernel(*shape, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(devices, "_computes", devices._computes.__wrapped__)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert (str(devices.choose_device()), str(devices.choose_device("mps"))) == ("cpu", "mps")
    monkeypatch.setattr(torch, "ones", lambda *shape, device: torch.tensor([1.0]))
    assert str(devices.choose_device()) == "cuda:0"


def test_a_users_precision_settings_change_no_value_and_are_left_as_they_were():
    field, points = demo("flow"), points_in_support(demo("flow"), 3000)
    expected, seen = field(points, channels=["velocity", "vorticity"]), []
    hook = field.network.body.register_forward_pre_hook(lambda *_: seen.append(torch.backends.cuda.matmul.allow_tf32))
    torch.set_float32_matmul_precision("medium")
    try:
        with torch.autocast("cpu"):
            found = field(points, channels=["velocity", "vorticity"])
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")
        hook.remove()
    assert set(seen) == {False}
    np.testing.assert_equal(found, expected)


def test_a_weight_with_no_gradient_is_left_alone_and_the_others_learn():
    body = torch.nn.ParameterDict({"idle": torch.zeros(2), "used": torch.zeros(3)})
    optimiser = Adam(body, rate=0.1)
    for _ in range(200):
        optimiser.step((body["used"] - 1).square().sum(), 1.0)
    np.testing.assert_allclose([*body["idle"].tolist(), *body["used"].tolist()], [0, 0, 1, 1, 1], atol=0.01)


@pytest.mark.parametrize("bug", [NameError, AssertionError, AttributeError, TypeError])
def test_our_own_bug_is_not_called_a_damaged_file(bug):
    with pytest.raises(bug), decoding("whole.ply", "a PLY file"):
        raise bug


def test_writing_needs_neither_tempfile_nor_opencv(tmp_path, monkeypatch):
    """On Windows, the one passes on a private ACL or retries for ever, and the other cannot open such a name."""
    with monkeypatch.context() as patched:
        for module, name in ((tempfile, "mkdtemp"), (tempfile, "TemporaryFile"), (cv2, "writeOpticalFlow")):
            patched.delattr(module, name)
        sv.export(patch(), tmp_path / "流れ.flo")
    assert sv.read(tmp_path / "流れ.flo").values.mean(axis=0) == pytest.approx([3, 0], abs=1e-4)


def test_any_name_can_be_printed_to_a_narrow_console(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit) as ended:
        main(["export", "flow", "-o", str(tmp_path / "流れ.npy"), "--resolution", "4"])
    console.seek(0)
    assert (ended.value.code, "\\u6d41" in console.read()) == (0, True)


def test_the_declared_libraries_are_those_that_are_imported():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = project["dependencies"] + project["optional-dependencies"]["cluster"]
    declared = {re.match(r"[\w-]+", line)[0].lower() for line in listed}
    imported = set()
    for path in [*ROOT.glob("sinr_viewer/**/*.py"), *ROOT.glob("plugins/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            imported |= {
                name.partition(".")[0] for name in ([node.module] if isinstance(node, ast.ImportFrom) else names)
            }
    owners = packages_distributions()
    outside = imported - sys.stdlib_module_names - {"sinr_viewer", "napari_sinr"}
    assert {owners[name][0].lower().replace("_", "-") for name in outside} == declared - {
        "netcdf4"
    }  # xarray's back end.
