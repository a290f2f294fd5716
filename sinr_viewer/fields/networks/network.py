"""A network: from local coordinates to coefficients in z's frame."""

import copy
from collections.abc import Mapping
from typing import Any

import torch
from torch import nn

from sinr_viewer.fields.channels import Channel
from sinr_viewer.fields.networks.bodies import Body
from sinr_viewer.fields.networks.plan import maps_of
from sinr_viewer.geometry import Array, Transform


class Network(nn.Module):
    """A float32 body between two fixed float64 affine maps, which keep its numbers near 1 in any units.

    `inputs` takes the local coordinates, followed by the time if there is one, to the body's inputs.
    `outputs` takes the body's outputs to the channels' coefficients, each channel on its own. A family's head
    has a set of outputs for each of z's scalars, which weight them. The body's outputs are kept within any
    (2, C) `limits`.
    """

    def __init__(
        self,
        body: Body,
        inputs: Transform,
        outputs: Transform,
        channels: Mapping[str, Channel],
        limits: Array | None = None,
    ) -> None:
        super().__init__()
        self.body = body.cpu().requires_grad_(False)
        self.inputs, self.outputs, self.limits, self.channels = inputs, outputs, limits, dict(channels)
        self.maps = maps_of(inputs, outputs, self.channels, limits)
        self.plans: dict[object, Any] = {}  # The evaluator's constants for the latest latents.
        self._copies: dict[torch.device, Body] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Without what lies on this machine's devices."""
        return self.__dict__ | {"plans": {}, "_copies": {}}

    def on(self, device: torch.device) -> Body:
        """The body on `device`. It is copied there once, for all of the fields that share this network."""
        if device.type == "cpu":
            return self.body
        if device not in self._copies:
            self._copies[device] = copy.deepcopy(self.body).to(device)
        return self._copies[device]
