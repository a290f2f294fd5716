"""A small wide ResNet from steerable layers. Under the group C_1 it is a conventional one."""

import torch
from torch import nn

from sinr_viewer import steerable as st


def activated(fields):
    return st.BatchNorm(fields), st.Pointwise(fields, torch.relu)


def block(takes, gives, stride, dropout):
    first, second = st.Conv(takes, gives, 3, stride=stride, bias=False), st.Conv(gives, gives, 3, bias=False)
    body = st.Sequential(*activated(takes), first, *activated(gives), st.Dropout(gives, dropout), second)
    is_plain = takes == gives and stride == 1
    return st.Residual(body, None if is_plain else st.Conv(takes, gives, 1, stride=stride, bias=False))


def wide_resnet(groups=("D_4", "D_4", "mirror"), widths=(6, 12, 40), classes=10, dropout=0.0):
    """A block for each group, with so many regular fields. Each group is a subgroup of the one before.

    A stride keeps quarter turns and mirrors exact where the pictures' sides are odd, as in 33, 17 and 9.
    """
    fields = st.Fields.of(groups[0], f"{widths[0]} regular")
    layers = [st.Conv(st.Fields.of(groups[0], "3 trivial"), fields, 3, bias=False)]
    for stage, (group, width) in enumerate(zip(groups, widths, strict=True)):
        layers += [st.Restrict(fields, group)] * (st.PlaneGroup.of(group) != fields.group)
        fields = st.Fields.of(group, f"{width} regular")
        layers += [block(layers[-1].gives, fields, 2 if stage else 1, dropout)]
    pool = st.GroupPool(fields)
    body = st.Sequential(*layers, *activated(fields), pool)
    return nn.Sequential(body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(pool.gives.size, classes))


if __name__ == "__main__":
    pictures = torch.randn(2, 3, 33, 33)
    for groups in (("D_4", "D_4", "mirror"), ("C_1",) * 3):
        network = wide_resnet(groups).eval()
        change = (network(pictures.flip(3)) - network(pictures)).abs().max()
        print(f"Under {groups[-1]}, a mirror changes the scores by {change:.1e}.")
