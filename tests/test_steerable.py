"""The steerable layers obey their laws."""

import copy
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, strategies
from torch import nn

import sinr_viewer as sv
from sinr_viewer import steerable as st
from sinr_viewer.fields.devices import available_devices
from sinr_viewer.steerable import Fields, KernelBasis, PlaneGroup
from sinr_viewer.steerable.fields import type_names
from sinr_viewer.steerable.resampling import offsets

GROUPS = ("mirror", "C_1", "C_2", "C_3", "C_4", "C_8", "D_2", "D_3", "D_4", "D_8", "SO(2)", "O(2)")
POINTS = np.random.default_rng(0).normal(size=(12, 2))


def turn(degrees, mirror=False):
    return sv.Transform.rotate_degrees(degrees).matrix @ np.diag([-1 if mirror else 1, 1])


def some_elements(group):
    return (
        [turn(a, m) for a in (17.3, 211.9) for m in {False, group.mirrors}] if group.turns is None else group.elements()
    )


def on_the_grid(group):
    return [g for g in group.elements(3) if np.allclose(g, g.round())]


def constraint_error(basis, g):
    rho_out, rho_in = (fields.rho(g).numpy() for fields in (basis.gives, basis.takes))
    steered = rho_out @ np.moveaxis(basis(POINTS), 3, 0) @ np.linalg.inv(rho_in)
    return np.abs(np.moveaxis(basis(POINTS @ g.T), 3, 0) - steered).max(initial=0)


def frequencies(name, group):
    """Those of the complex waves that a type is made of, under the group's turns."""
    if name == "regular":
        return list(range(group.turns)) * (1 + group.mirrors)
    k = int(name.partition("(")[2][:-1] or 0)
    return [k] if 2 * k in (0, group.turns) else [k, -k]


def by_theory(group, takes, gives, m):
    """The waves must add up to 0, modulo N. A mirror halves their number, but for what its own trace adds."""
    waves = product(frequencies(takes, group), frequencies(gives, group), {m, -m})
    count = sum(sum(wave) % (group.turns or 1000) == 0 for wave in waves)
    if not group.mirrors:
        return count
    traces = [
        np.prod([np.trace(Fields.of(group, name).rho(g)) for name in (takes, gives)]) * (m == 0)
        for g in group.elements(20)
        if np.linalg.det(g) < 0
    ]
    return round((count + np.mean(traces)) / 2)


@pytest.mark.parametrize("group", [PlaneGroup.of(name) for name in GROUPS], ids=str)
def test_every_basis_obeys_the_constraint_and_has_the_size_that_theory_gives(group):
    for takes, gives in product(type_names(group, 3), repeat=2):
        basis = KernelBasis(Fields.of(group, takes), Fields.of(group, gives), 7, 4)
        for g in (*group.generators(), some_elements(group)[-1]):
            assert constraint_error(basis, g) < 1e-10, (takes, gives)
        found = [basis.labels.count((m, 0)) for m in range(5)]
        assert found == [by_theory(group, takes, gives, m) for m in range(5)], (takes, gives)
        if len(basis):
            assert np.linalg.matrix_rank(basis.on_grid().reshape(len(basis), -1)) == len(basis)


def test_the_slides_mirror_kernels_are_even_odd_or_free():
    def kernels(takes, gives):
        return KernelBasis(Fields.of("mirror", takes), Fields.of("mirror", gives)).on_grid()

    even, odd, pairs = kernels("trivial", "trivial"), kernels("trivial", "sign-flip"), kernels("trivial", "regular")
    np.testing.assert_allclose(even[..., ::-1], even, atol=1e-12)
    np.testing.assert_allclose(odd[..., ::-1], -odd, atol=1e-12)
    np.testing.assert_allclose(pairs[:, 0, ..., ::-1], pairs[:, 1], atol=1e-12)
    assert (len(even), len(odd), len(pairs)) == (6, 4, 10)


def test_sums_and_any_field_type_have_a_basis_and_it_fails_outside_its_group():
    takes = Fields.of("D_4", "2 trivial + regular", sv.FieldType(2, upper=1, lower=1))
    basis = KernelBasis(takes, Fields.of("D_4", "pseudo-vector ⊕ multivector"))
    assert max(constraint_error(basis, g) for g in takes.group.elements()) < 1e-10
    assert constraint_error(KernelBasis(*[Fields.of("C_4", "vector")] * 2), turn(30)) > 0.1


@given(group=strategies.sampled_from(GROUPS), picks=strategies.tuples(*[strategies.integers(0, 99)] * 2))
def test_each_type_is_a_representation(group, picks):
    group = PlaneGroup.of(group)
    fields, elements = Fields.of(group, *type_names(group)), some_elements(group)
    g, h = (elements[pick % len(elements)] for pick in picks)
    torch.testing.assert_close(fields.rho(g @ h), fields.rho(g) @ fields.rho(h))


def network(group):
    """One of each layer."""
    generator = torch.Generator().manual_seed(0)
    given, hidden = Fields.of(group, "trivial + vector"), Fields.of(group, *type_names(group, 2)) * 2
    gated, pool, scalars = st.Gated(hidden), st.GroupPool(hidden), Fields.of(group, "trivial") * len(hidden.kinds)
    gradient = st.Gradient(scalars)
    curl = st.Curl(gradient.gives)
    net = st.Sequential(
        *(st.Conv(given, gated.takes, 5, generator=generator), st.BatchNorm(gated.takes), gated),
        *(st.SpatialPool(hidden), st.Conv(hidden, hidden, 3, generator=generator), st.NormReLU(hidden)),
        *(st.Laplacian(hidden), pool, st.Pointwise(scalars), gradient, st.NormReLU(gradient.gives), curl),
        st.Conv(curl.gives, given, 5, generator=generator),
    )
    for name, weight in net.named_parameters():
        if "weights" not in name:
            weight.data += 0.3 * torch.randn(weight.shape, generator=generator)
    return net


def gap(one, other):
    return float(((one - other).abs().max() / other.abs().max()).detach())


@pytest.mark.parametrize("shape", [(16, 16), (15, 18)])
@pytest.mark.parametrize("group", [PlaneGroup.of(name) for name in GROUPS if name[-1] not in "13"], ids=str)
def test_a_whole_network_follows_what_maps_the_grid_to_itself(group, shape):
    def acted(g, maps):
        """Without the package's own resampling."""
        maps = maps.mT if g[0, 0] == 0 else maps
        maps = maps.flip([axis for axis, row in zip((3, 2), g, strict=True) if row.sum() < 0])
        return torch.einsum("oi,bihw->bohw", net.takes.rho(g).float(), maps)

    net, maps = network(group), torch.randn(2, 3, *shape, generator=torch.Generator().manual_seed(1))
    plain = nn.Conv2d(3, 3, 5, padding=2)
    for training, g in product((True, False), on_the_grid(group)[1:]):
        assert gap(net.train(training)(acted(g, maps)), acted(g, net(maps))) < 1e-5
        assert gap(plain(acted(g, maps)), acted(g, plain(maps))) > 0.1
        if shape[0] == shape[1]:
            assert gap(net.takes.transform(g, maps), acted(g, maps)) < 1e-6
            assert gap(st.GlobalPool(net.takes)(acted(g, maps)), acted(g, st.GlobalPool(net.takes)(maps))) < 1e-5


@pytest.mark.parametrize("device", ["cpu", "cuda", "mps"])
def test_a_network_can_be_copied_stored_and_run_on_any_device(device, tmp_path):
    if not any(name.startswith(device) for name in available_devices()):
        pytest.skip(f"there is no {device}")
    net, maps = network(PlaneGroup.of("D_4")), torch.randn(1, 3, 12, 12, generator=torch.Generator().manual_seed(0))
    net(maps)
    with torch.inference_mode():
        torch.save((net.state_dict(), net.eval()(maps)), tmp_path / "net.pt")
    weights, expected = torch.load(tmp_path / "net.pt", weights_only=True)
    fresh = network(PlaneGroup.of("D_4"))
    fresh.load_state_dict(weights)
    for other in (fresh, copy.deepcopy(net)):
        result = other.requires_grad_(False).eval().to(device)(maps.to(device).requires_grad_())
        result.sum().backward()
        assert gap(result.cpu(), expected) < (1e-6 if device == "cpu" else 1e-2)


def test_the_operators_are_exact_on_quadratics():
    x, y = offsets(7, 9).permute(2, 0, 1).float()
    scalar, vector = Fields.of("O(2)", "trivial"), Fields.of("O(2)", "irrep(1)")
    bowl, flow = (x**2 + 3 * x * y)[None, None], torch.stack([x * y, 5 * x + y**2])[None]
    for layer, maps, expected, gives in (
        (st.Gradient(scalar), bowl, [2 * x + 3 * y, 3 * x], "vector"),
        (st.Laplacian(scalar), bowl, [2 + 0 * x], "trivial"),
        (st.Divergence(vector), flow, [3 * y], "trivial"),
        (st.Curl(vector), flow, [5 - x], "sign-flip"),
    ):
        torch.testing.assert_close(layer(maps)[0, :, 1:-1, 1:-1], torch.stack(expected)[:, 1:-1, 1:-1])
        assert layer.gives == Fields.of("O(2)", gives)
        assert not list(layer.parameters())


def test_a_trained_layer_is_one_conv2d_and_never_keeps_a_stale_kernel():
    scalar, vector = Fields.of("O(2)", "trivial"), Fields.of("O(2)", "vector")
    maps = torch.randn(4, 1, 12, 12, generator=torch.Generator().manual_seed(0))
    layer, teacher = st.Conv(scalar, vector + scalar), st.Conv(scalar, vector + scalar).requires_grad_(False)
    assert layer.bias.numel() == 1
    optimiser = torch.optim.SGD(layer.parameters(), 0.3)
    for _ in range(150):
        optimiser.zero_grad()
        (layer(maps) - teacher(maps)).square().mean().backward()
        optimiser.step()
    with torch.no_grad():
        assert gap(layer.eval()(maps), teacher(maps)) < 1e-3
        with torch.profiler.profile() as profile:
            result = layer(maps)
        assert [event.name for event in profile.events() if event.cpu_parent is None] == ["aten::conv2d"]
        torch.testing.assert_close(layer.as_conv2d()(maps), result)
        layer.load_state_dict({name: 2 * weight for name, weight in layer.state_dict().items()})
        torch.testing.assert_close(layer(maps), 2 * result)
        torch.testing.assert_close(layer.double()(maps.double()), 2 * result.double(), atol=1e-5, rtol=0)


VECTOR, PAIR = Fields.of("O(2)", "vector"), Fields.of("O(2)", "2 trivial")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: st.Sequential(st.Conv(PAIR, VECTOR), st.Conv(PAIR, PAIR)), "gives vector under O.* takes 2 trivial"),
        (lambda: st.Conv(PAIR, PAIR)(st.Conv(PAIR, VECTOR)(torch.zeros(1, 2, 5, 5))), "was given vector"),
        (lambda: st.Conv(PAIR, PAIR)(torch.zeros(1, 3, 5, 5)), r"\(B, 2, H, W\)"),
        (lambda: st.Conv(PAIR, Fields.of("C_4", "regular")), "groups differ"),
        (lambda: st.Sequential(st.Conv(PAIR, VECTOR), nn.ReLU()), "no types to check"),
        (lambda: st.Conv(PAIR, Fields.of("O(2)", "sign-flip")), "No kernel"),
        (lambda: st.Conv(PAIR, PAIR, 4), "odd"),
        (lambda: st.Conv(*[Fields.of("D_16", "regular")] * 2, 21), "too large"),
        (lambda: st.Pointwise(VECTOR), "not steerable for vector"),
        (lambda: st.Divergence(PAIR), "of vectors"),
        (lambda: Fields.of("SO(2)", "regular"), "no regular type"),
        (lambda: Fields.of("C_4", "irrep(3)"), "end at 2"),
        (lambda: Fields.of("C_4", "wobble"), "no field type"),
        (lambda: Fields.of("C_4", "999999 regular"), "channels"),
        (lambda: Fields.of("C_4", "regular").rho(turn(30)), "not an element"),
        (lambda: PlaneGroup.of("C_0"), "from 1 to 32"),
        (lambda: PlaneGroup.of("SE(3)"), "no group"),
    ],
)
def test_what_does_not_fit_is_a_clear_error(make, cause):
    with pytest.raises(sv.InputError, match=cause):
        make()
