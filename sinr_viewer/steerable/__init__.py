"""Steerable CNNs in the plane, in plain torch. Feature maps are (B, C, H, W), with x the column and y the row.

Read it in this order: groups, fields, basis, layer, convolution, nonlinearities, pooling, operators.
"""

from sinr_viewer.geometry.groups import PlaneGroup
from sinr_viewer.steerable.basis import KernelBasis
from sinr_viewer.steerable.convolution import Conv
from sinr_viewer.steerable.fields import Fields
from sinr_viewer.steerable.layer import Layer, Sequential
from sinr_viewer.steerable.nonlinearities import BatchNorm, Gated, NormReLU, Pointwise
from sinr_viewer.steerable.operators import Curl, Divergence, Gradient, Laplacian
from sinr_viewer.steerable.pooling import GlobalPool, GroupPool, SpatialPool

__all__ = [
    "BatchNorm",
    "Conv",
    "Curl",
    "Divergence",
    "Fields",
    "Gated",
    "GlobalPool",
    "Gradient",
    "GroupPool",
    "KernelBasis",
    "Laplacian",
    "Layer",
    "NormReLU",
    "PlaneGroup",
    "Pointwise",
    "Sequential",
    "SpatialPool",
]
