"""Errors against data, and the equivariance check."""

from sinr_viewer.measure.accuracy import (
    Errors,
    describe_errors,
    describe_fit,
    errors_against,
    shape_errors,
    value_errors,
)
from sinr_viewer.measure.equivariance import equivariance_error, worst_equivariance

__all__ = [
    "Errors",
    "describe_errors",
    "describe_fit",
    "equivariance_error",
    "errors_against",
    "shape_errors",
    "value_errors",
    "worst_equivariance",
]
