"""Errors against data, and the equivariance check."""

from sinr_viewer.analysis.accuracy import (
    describe_errors,
    describe_fit,
    errors_against,
    shape_errors,
    value_errors,
)
from sinr_viewer.analysis.equivariance import equivariance_error, error_by_angle, worst_equivariance
from sinr_viewer.analysis.report import check

__all__ = [
    "check",
    "describe_errors",
    "describe_fit",
    "equivariance_error",
    "error_by_angle",
    "errors_against",
    "shape_errors",
    "value_errors",
    "worst_equivariance",
]
