"""Why steerable CNNs work, as items that are steered, drawn and filmed like any field."""

from sinr_viewer.lab.curved.convolution import lab_convolution
from sinr_viewer.lab.curved.gauges import lab_gauges
from sinr_viewer.lab.features import lab_features
from sinr_viewer.lab.item import LabItem
from sinr_viewer.lab.kernels import lab_kernels

__all__ = ["LabItem", "lab_convolution", "lab_features", "lab_gauges", "lab_kernels"]
