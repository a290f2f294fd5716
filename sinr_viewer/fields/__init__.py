"""Fields: fitted networks, interpolated data and wrapped modules, and the `.sinr` format."""

from sinr_viewer.domains.support import Mask, Support
from sinr_viewer.fields.about import About, Errors, FitReport, Picture
from sinr_viewer.fields.channels import Channel
from sinr_viewer.fields.networks.network import Network
from sinr_viewer.fields.neural import Field
from sinr_viewer.fields.protocol import FieldLike

__all__ = ["About", "Channel", "Errors", "Field", "FieldLike", "FitReport", "Mask", "Network", "Picture", "Support"]
