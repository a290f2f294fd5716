"""The algebra of steering, in float64."""

from sinr_viewer.geometry.field_type import FieldType
from sinr_viewer.geometry.latent import Latent
from sinr_viewer.geometry.mesh import TriangleMesh
from sinr_viewer.geometry.transform import Array, Transform

__all__ = ["Array", "FieldType", "Latent", "Transform", "TriangleMesh"]
