"""A SINR is an ordinary module: gradients reach x, z and the weights, and what is trained can be kept."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.func import functional_call

import sinr_viewer as sv
from sinr_viewer.geometry.type_names import TYPES

EXAMPLES = Path(__file__).parents[2] / "examples"


def random_z(dim, *batch):
    generator = torch.Generator().manual_seed(dim)
    frame, origin, scalars = (torch.randn(*batch, *s, generator=generator).double() for s in ([dim] * 2, [dim], [2]))
    return 2 * torch.eye(dim) + frame / 2, origin / 4, scalars


def every_type(dim, body):
    torch.manual_seed(0)
    types = {name: name for name in TYPES if dim == 2 or name not in ("line", "cross")}
    module = sv.SINR(dim, types, body=body, width=8, scalars=2, time_range=(1, 3), cells=4).double()
    for weight in module.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    return module


@pytest.mark.parametrize("body", ["sines", "mlp", "grid"])
@pytest.mark.parametrize("dim", [2, 3])
def test_gradients_reach_everything_and_any_weights_are_equivariant(dim, body):
    module, x = every_type(dim, body), torch.rand(3, dim).double()
    names, weights = zip(*module.named_parameters(), strict=True)

    def values(x, frame, origin, scalars, *weights):
        z = sv.Latent(frame, origin, scalars)
        return tuple(functional_call(module, dict(zip(names, weights, strict=True)), (x, z, 2.0)).values())

    given = [each.clone().requires_grad_() for each in (x, *random_z(dim), *weights)]
    assert torch.autograd.gradcheck(values, given, fast_mode=True)
    z = sv.Latent(*random_z(dim))
    g = sv.Transform.rotate_degrees(*[40] * (2 * dim - 3)) @ sv.Transform(np.diag([-2.0, 2, 2][:dim]), np.ones(dim))
    before, after = module(x, z), module(g @ x, g @ z)
    for name, channel in module.channels.items():
        expected = channel.type.apply(g.matrix, before[name].detach().numpy())
        np.testing.assert_allclose(after[name].detach(), expected, atol=1e-10)


def test_a_batch_gives_what_its_latents_do_one_by_one_and_its_scalars_matter():
    module, parts, x = every_type(2, "sines"), random_z(2, 4), torch.rand(4, 5, 2).double()
    each = [sv.Latent(*own) for own in zip(*parts, strict=True)]
    for points in (x, x[0]):
        for z in (sv.Latent(*parts), each):
            for name, values in module(points, z, 1.5).items():
                torch.testing.assert_close(values[2], module(points.expand_as(x)[2], each[2], 1.5)[name])
    other = sv.Latent(each[0].frame, each[0].origin, [0, 0])
    assert (module(x[0], other)["vector"] - module(x[0], each[0])["vector"]).abs().max() > 1e-3
    with pytest.raises(sv.InputError, match="with 2 scalars"):
        module(x, sv.Latent(np.eye(2), [0, 0]))


def test_it_compiles_and_keeps_through_state_dict_and_a_file(tmp_path):
    module, twin = (sv.SINR(2, {"velocity": "vector", "p": "scalar"}, body="grid", scalars=1) for _ in range(2))
    twin.load_state_dict(module.state_dict())
    x, z = torch.rand(9, 2), sv.Latent(np.diag([2, 1]), [0.1, 0], [0.5])
    expected = module(x, z)["velocity"].detach()
    torch.testing.assert_close(torch.compile(twin, backend="eager")(x, z)["velocity"], expected)
    module.save(tmp_path / "own.sinr", z)
    torch.testing.assert_close(sv.load(tmp_path / "own.sinr")(x)["velocity"], expected)
    item = sv.open_item(tmp_path / "own.sinr").blended([-2])
    sv.save_scene(sv.Scene([item, sv.Boost([1, 0]) @ item.field]), tmp_path / "own.scene.json")
    assert [each.latent.scalars.tolist() for each in sv.open_scene(tmp_path / "own.scene.json").items] == [[-2], [-2]]


@pytest.mark.parametrize("demo", ["flow", "dimetrodon", "bunny", "turbulence"])
def test_a_fit_gives_its_module_which_trains_on_and_leaves_the_fit_alone(demo, tmp_path):
    field = sv.load(demo, device="cpu")
    module, x = field.module(), torch.tensor(field.random_points(200))
    name = "distance" if field.dim == 3 else next(iter(field.channels))
    before = field(x)[name]
    torch.testing.assert_close(module(x)[name], before, atol=1e-4, rtol=1e-4)
    optimiser, losses = torch.optim.Adam(module.parameters(), 1e-4), []
    for _ in range(4):
        optimiser.zero_grad()
        losses.append((module(x)[name] - 2 * before).square().mean())
        losses[-1].backward()
        optimiser.step()
    assert losses[-1] < losses[0]
    module.save(tmp_path / "more.sinr")
    again = sv.load(tmp_path / "more.sinr", device="cpu")
    torch.testing.assert_close(again(x)[name], module(x)[name].detach(), atol=1e-5, rtol=1e-5)
    assert not again.about.fit.final
    assert torch.equal(field(x)[name], before)


def test_transforms_pass_gradients_and_follow_their_tensors():
    def moved(angle, factors, shift):
        g = sv.Transform.rotate_degrees(angle, 20, 0).about(shift) @ sv.Transform.scale(factors).inverse()
        return (sv.Transform.translate(shift) @ g) @ torch.ones(2, 3).double()

    given = [torch.tensor(each).double().requires_grad_() for each in (30.0, [1, 2, 3], [0.5, 0, 1])]
    assert torch.autograd.gradcheck(moved, given)
    torch.testing.assert_close(moved(*given), moved(30.0, [1, 2, 3], [0.5, 0, 1]))
    z = sv.Latent(np.eye(3), given[2])
    given[2].data += 1
    assert z.origin.tolist() == [1.5, 1, 2]


def test_the_examples_train_and_recover_a_pose(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(EXAMPLES / "own_training.py")
    np.testing.assert_allclose(sv.load("vortex.sinr")([[0.5, 0]])["velocity"], [[0, 0.5 / np.e]], atol=0.02)
    runpy.run_path(EXAMPLES / "recover_pose.py")
    assert "turned by 25.0°, and moved by [ 0.3 -0.2]" in capsys.readouterr().out


def test_a_plain_module_or_function_is_made_steerable_and_can_be_fitted():
    torch.manual_seed(0)
    plain = torch.nn.Sequential(torch.nn.Linear(2, 8), torch.nn.Tanh(), torch.nn.Linear(8, 3)).double()
    field = sv.wrap(plain, {"velocity": "vector", "p": "pseudo-scalar"}, bounds=[[0, 0], [1, 2]])
    np.testing.assert_allclose(field([[0.5, 1]])["p"], plain(torch.tensor([0.5, 1]).double())[2].item())
    assert max(sv.check(field)["equivariance"].values()) < 1e-9
    with pytest.raises(sv.InputError, match=r"sv\.fit"):
        field.save("plain.sinr")
    fitted, x = sv.fit(field), field.random_points(50)
    assert fitted.channels == field.channels
    np.testing.assert_allclose(fitted(x)["velocity"], field(x)["velocity"], atol=1e-3)
    timed = sv.wrap(lambda x, t: x * t[:, None], {"u": "vector"}, bounds=[[0, 0], [1, 1]], time_range=(0, 2))
    np.testing.assert_allclose((sv.Transform.translate([1, 0]) @ timed)([[1.5, 1]], 2)["u"], [[1, 2]])
    with pytest.raises(sv.InputError, match=r"must take \(x\) or \(x, z\)"):
        sv.wrap(lambda a, b, c: a, {"u": "vector"}, bounds=[[0, 0], [1, 1]])
