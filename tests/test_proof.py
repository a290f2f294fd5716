"""What shows that a SINR is steerable, and that other networks are not."""

import json
import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch

import sinr_viewer as sv
from sinr_viewer.analysis import error_by_angle
from sinr_viewer.fitting.conventional import weights_of
from sinr_viewer.scene.comparison import beside
from sinr_viewer.scene.items.scores import Judge
from sinr_viewer.scene.proof import live_errors, marked_values
from tests.fields import Swirl, demo, points_in_support

SQUARE = {"bounds": [[-1, -1], [1, 1]]}


def test_conventional_networks_learn_the_flow_but_do_not_follow_z():
    flow = demo("flow")
    one, many = (sv.train_conventional(flow, random_poses=random, steps=1500) for random in (False, True))
    points = points_in_support(flow, 500)
    assert np.abs(one(points, 1.0)["velocity"] - flow(points, 1.0)["velocity"]).mean() < 0.03
    assert weights_of(one.module) == weights_of(many.module) == pytest.approx(weights_of(flow.network), rel=0.03)
    item = beside(sv.Item.of(flow), [one, many]).posed(rotate=90)
    exact, at_one_pose, at_random_poses = live_errors(item).values()
    assert exact < 1e-5 < at_random_poses < at_one_pose
    assert at_one_pose > 0.1
    assert error_by_angle(one, [0, 90]) == pytest.approx([0, at_one_pose], abs=0.2)
    sight = sv.Scene([item]).home((300, 100))
    assert [part.follows(sight) for part in item.parts(sight) if part.view.name == "z"] == [True, True, False, False]


@pytest.mark.parametrize("honest", [True, False])
def test_a_users_module_is_checked(honest):
    report = sv.check(sv.wrap(Swirl(honest), {"velocity": "vector"}, **SQUARE))
    assert report["equivariance"]["velocity"] < 1e-4 if honest else report["equivariance"]["velocity"] > 0.5
    assert "Equivariance error" in str(report)


def test_a_users_module_is_left_as_it_was():
    class Normed(torch.nn.BatchNorm1d):
        def forward(self, x, z):
            return {"a": super().forward(x)[:, 0], "b": x}

    module = Normed(2)
    assert sv.wrap(module, {"b": "vector", "a": "scalar"}, **SQUARE)([[1, 2]])["b"].tolist() == [[1, 2]]
    assert (module.training, module.num_batches_tracked) == (True, 0)


@pytest.mark.parametrize(("types", "cause"), [({"v": "scalar"}, "must give 1 numbers"), ({"v": "arrow"}, "types are")])
def test_a_module_that_does_not_match_its_types_gets_a_message(types, cause):
    with pytest.raises(sv.InputError, match=cause):
        sv.wrap(Swirl(), types, **SQUARE)


def test_the_example_tells_the_steerable_module_from_the_other(capsys, monkeypatch):
    shown = []
    monkeypatch.setattr("sinr_viewer.window.view", lambda *fields: shown.extend(fields))
    runpy.run_path(str(Path(__file__).parent.parent / "examples/own_module.py"), run_name="__main__")
    errors = [sv.check(field)["equivariance"]["velocity"] for field in shown]
    assert errors[0] < 1e-5 < 0.1 < errors[1]


def test_each_half_of_the_action_does_only_its_half():
    item = sv.open_item("flow").posed(rotate=90).at(1.0)
    flow, turn, x = item.field, item.pose, np.array([[0.3, -1.1]])

    def shown(action):
        (part, _) = item.acting(action).parts(sv.Sight([0, 0], 8, (10, 10)))
        return (part.pose @ part.field)(x, 1.0)["velocity"]

    here, before = (flow(point, 1.0)["velocity"] for point in (x, turn.inverse() @ x))
    expected = {"both": turn @ before, "points only": before, "vectors only": turn @ here, "passive": here}
    for action, vectors in expected.items():
        np.testing.assert_allclose(shown(action), vectors, atol=1e-5)
        assert (live_errors(item.acting(action))["velocity"] < 1e-5) == (action in ("both", "passive"))


def test_in_the_passive_view_the_coefficients_change_and_the_vector_stays():
    item = sv.open_item("flow").acting("passive", mark=(0, np.pi / 2))
    assert marked_values(item).splitlines()[1:] == ["f(x) = (0.5, 2)", "= +2 v₁ +1 v₂"]
    assert marked_values(item.posed(rotate=90)).splitlines()[1:] == ["f(x) = (0.5, 2)", "= -0.5 v₁ +4 v₂"]


def test_check_prints_the_error_at_a_pose(command):
    status, printed, _ = command("check", "flow", "--rotate", 33, "--mirror", "--json")
    assert (status, json.loads(printed)["equivariance_at_pose"]["velocity"] < 1e-5) == (0, True)


def test_a_conventional_bunny_falls_apart_and_the_figure_says_by_how_much(tmp_path):
    bunny = demo("bunny")
    rival = sv.train_conventional(bunny, random_poses=False, steps=600)
    judge, turn = Judge.of(bunny, None), sv.Pose(rotate=(0, 0, 90)).transform(bunny)
    at_rest, turned = (judge.error(rival, g) for g in (sv.Transform.identity(3), turn))
    assert judge.error(bunny, turn) < at_rest < turned / 3
    item = beside(sv.Item.of(bunny).with_view("surface", resolution=32), [rival]).posed(rotate=(0, 0, 90))
    root = ElementTree.parse(sv.render(item, tmp_path / "a.svg", size="600")).getroot()
    words = [node.text for node in root.findall(".//{*}text")]
    assert ("turned by 90°" in words, any(word.startswith("truth") for word in words)) == (True, True)
    sinr, mlp = (float(word.split()[2]) for word in words if re.fullmatch(r"RMS error \S+ %", word))
    assert sinr < 0.1
    assert mlp == pytest.approx(100 * turned, rel=0.3)
