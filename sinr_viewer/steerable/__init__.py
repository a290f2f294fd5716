"""Steerable CNNs in plain torch. Maps are (B, C, H, W), with x the column and y the row, or on a surface (B, C, V).

Read it in this order: fields, basis, layer, convolution, nonlinearities, pooling, blocks, gathering, gauge.
"""

from sinr_viewer.geometry.groups import PlaneGroup
from sinr_viewer.steerable.basis import KernelBasis
from sinr_viewer.steerable.blocks import Dropout, Residual, Restrict
from sinr_viewer.steerable.convolution import Conv
from sinr_viewer.steerable.fields import Fields
from sinr_viewer.steerable.gauge import GaugeConv
from sinr_viewer.steerable.layer import Layer, Sequential
from sinr_viewer.steerable.nonlinearities import BatchNorm, Gated, NormReLU, Pointwise
from sinr_viewer.steerable.operators import Curl, Divergence, Gradient, Laplacian
from sinr_viewer.steerable.pooling import GlobalPool, GroupPool, MaxPool, SpatialPool

__all__ = [
    "BatchNorm",
    "Conv",
    "Curl",
    "Divergence",
    "Dropout",
    "Fields",
    "Gated",
    "GaugeConv",
    "GlobalPool",
    "Gradient",
    "GroupPool",
    "KernelBasis",
    "Laplacian",
    "Layer",
    "MaxPool",
    "NormReLU",
    "PlaneGroup",
    "Pointwise",
    "Residual",
    "Restrict",
    "Sequential",
    "SpatialPool",
]
