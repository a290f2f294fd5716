"""Where the network runs."""

import torch

from sinr_viewer.errors import InputError


def available_devices() -> list[str]:
    """This machine's devices, best first."""
    cuda = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    return [*cuda, *(["mps"] if torch.backends.mps.is_available() else []), "cpu"]


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or else CUDA, or else Apple's MPS, or else the CPU."""
    present = available_devices()
    wanted = str(name or "auto").strip().lower()
    wanted = {"auto": present[0], "cuda": "cuda:0", "mps:0": "mps"}.get(wanted, wanted)
    if wanted not in present:
        raise InputError(f"The device '{name}' is not available. This machine has: {', '.join(present)}.")
    return torch.device(wanted)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"CUDA ({torch.cuda.get_device_name(device)})"
    return "Apple MPS" if device.type == "mps" else f"CPU ({torch.get_num_threads()} threads)"


def float64_home(device: torch.device) -> torch.device:
    """Where float64 work for `device` is done: MPS has no float64."""
    return torch.device("cpu") if device.type == "mps" else device
