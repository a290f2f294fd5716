"""Networks, the fields that they define, and the `.sinr` format."""

from sinr_viewer.model.field import About, Field, Picture
from sinr_viewer.model.network import Channel, Network
from sinr_viewer.model.protocol import FieldLike
from sinr_viewer.model.storage import DEMOS, load
from sinr_viewer.model.support import Mask, Support

__all__ = ["DEMOS", "About", "Channel", "Field", "FieldLike", "Mask", "Network", "Picture", "Support", "load"]
