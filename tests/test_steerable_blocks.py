"""Stride, padding, residual blocks, dropout and restriction."""

import runpy
from pathlib import Path

import pytest
import torch

import sinr_viewer as sv
from sinr_viewer import steerable as st
from sinr_viewer.geometry.groups import MIRROR


def test_a_stride_keeps_quarter_turns_on_odd_sides_and_is_torchs_own():
    fields, maps = st.Fields.of("D_4", "regular + vector"), torch.randn(2, 10, 9, 9)
    conv, g = st.Conv(fields, fields, 3, stride=2, padding_mode="circular"), fields.group.elements()[5]
    assert conv(maps).shape == (2, 10, 5, 5)
    torch.testing.assert_close(conv(fields.transform(g, maps)), fields.transform(g, conv(maps)), atol=1e-5, rtol=0)
    torch.testing.assert_close(conv.as_conv2d()(maps), conv(maps))


@pytest.mark.parametrize("mode", ["circular", "moebius", "zeros"])
def test_padding_makes_shifts_exact_across_the_cut(mode):
    fields, maps = st.Fields.of("mirror", "regular + sign-flip + vector"), torch.randn(2, 5, 12, 8)
    net = st.Sequential(st.Conv(fields, fields, padding_mode=mode), st.SpatialPool(fields, padding_mode=mode))

    def shifted(maps, rows):
        end = fields.transform(MIRROR, maps) if mode == "moebius" else maps
        return torch.cat([end[:, :, -rows:], maps[:, :, :-rows]], dim=2)

    assert torch.allclose(net(shifted(maps, 4)), shifted(net(maps), 2), atol=1e-5) == (mode != "zeros")


@pytest.mark.parametrize(("group", "smaller"), [("D_8", "C_4"), ("D_4", "mirror"), ("C_4", "trivial"), ("O(2)", "D_4")])
def test_restricted_features_follow_the_subgroup(group, smaller):
    fields = st.Fields.of(group, "irrep(2) + sign-flip" + " + 2 regular" * (group != "O(2)"))
    layer, maps = st.Restrict(fields, smaller), torch.randn(1, fields.size, 4, 4)
    for g in layer.gives.group.elements():
        torch.testing.assert_close(layer(fields.transform(g, maps)), layer.gives.transform(g, layer(maps)))
    with pytest.raises(sv.InputError, match="not a subgroup"):
        st.Restrict(layer.gives, "C_3")


def test_dropout_drops_whole_fields_and_only_in_training():
    layer, maps = st.Dropout(st.Fields.of("O(2)", "2 vector"), 0.25), torch.ones(8, 4, 16, 16)
    first, second, third, _ = layer(maps).unbind(1)
    assert torch.equal(first, second)
    assert not torch.equal(first, third)
    assert 0.2 < (first == 0).float().mean() < 0.3
    assert torch.equal(layer.eval()(maps), maps)


def test_the_example_resnet_ignores_a_mirror_and_the_conventional_one_does_not(capsys):
    runpy.run_path(str(Path(__file__).parent.parent / "examples/wide_resnet.py"), run_name="__main__")
    steerable, conventional = (float(line.split()[-1][:-1]) for line in capsys.readouterr().out.splitlines())
    assert steerable < 1e-5 < 1e-3 < conventional
    with pytest.raises(sv.InputError, match="needs a shortcut"):
        st.Residual(st.Conv(st.Fields.of("C_4", "trivial"), st.Fields.of("C_4", "regular")))
