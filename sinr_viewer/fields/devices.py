"""Where the network runs, and what must hold while it does."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache

import torch

from sinr_viewer.errors import InputError

CPU = torch.device("cpu")


def available_devices() -> list[str]:
    """This machine's devices. The first is the default, so Apple's MPS is used only on request."""
    cuda = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    return [*filter(_computes, cuda), "cpu", *(["mps"] if torch.backends.mps.is_available() else [])]


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or else CUDA if it works, or else the CPU."""
    if (wanted := str(name or "auto").strip().lower()) == "cpu":
        return CPU
    present = available_devices()
    first_cuda = next((device for device in present if device.startswith("cuda")), wanted)
    wanted = {"auto": present[0], "cuda": first_cuda, "mps:0": "mps"}.get(wanted, wanted)
    if wanted not in present:
        raise InputError(f"The device '{name}' is not available. This machine has: {', '.join(present)}.")
    return torch.device(wanted)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"CUDA ({torch.cuda.get_device_name(device)})"
    return "Apple MPS" if device.type == "mps" else f"CPU ({torch.get_num_threads()} threads)"


def float64_home(device: torch.device) -> torch.device:
    """Where float64 work for `device` is done: MPS has no float64."""
    return CPU if _is_mps(device) else device


@contextmanager
def using(device: torch.device) -> Iterator[None]:
    """All work on a device goes in here. Products keep all of float32's digits, and MPS gets one thread at a time."""
    no_autocast = torch.autocast(device.type, enabled=False) if _autocasts(device) else nullcontext()
    with MPS_TURN if _is_mps(device) else nullcontext(), _FULL_PRECISION, no_autocast:
        yield


class _Turn:
    """A lock that its owner may take again, and that a waiting thread gets before one that has just had it."""

    def __init__(self) -> None:
        self._queue, self._lock, self._local = threading.Lock(), threading.Lock(), threading.local()

    @property
    def depth(self) -> int:
        """How often this thread has taken it."""
        return getattr(self._local, "depth", 0)

    def __enter__(self) -> None:
        if not self.depth:
            with self._queue:
                self._lock.acquire()
        self._local.depth = self.depth + 1

    def __exit__(self, *_: object) -> None:
        self._local.depth -= 1
        if not self.depth:
            self._lock.release()

    @contextmanager
    def given_up(self) -> Iterator[None]:
        """Long work lets other threads in meanwhile."""
        if depth := self.depth:
            self._local.depth = 1
            self.__exit__()
        try:
            yield
        finally:
            if depth:
                self.__enter__()
                self._local.depth = depth


class _FullPrecision:
    """Switches TF32 and bfloat16 products off. The setting is the whole process's, so the last to leave restores it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._theirs: tuple[str, list[str]] | None = None

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if not {"none", "ieee"}.issuperset(precisions := [backend.fp32_precision for backend in _PRODUCTS]):
                overall = "highest"
                with suppress(RuntimeError):  # Torch has no answer where only one backend was set.
                    overall = torch.get_float32_matmul_precision()
                self._theirs = overall, precisions
                torch.set_float32_matmul_precision("highest")

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._theirs and not self._users:
                (overall, precisions), self._theirs = self._theirs, None
                torch.set_float32_matmul_precision(overall)
                for backend, precision in zip(_PRODUCTS, precisions, strict=True):
                    backend.fp32_precision = precision


MPS_TURN = _Turn()  # Calls to MPS from two threads abort the process (pytorch#197805).
_PRODUCTS = (torch.backends.cuda.matmul, torch.backends.mkldnn.matmul)  # type: ignore[attr-defined]
_FULL_PRECISION = _FullPrecision()


def _autocasts(device: torch.device) -> bool:
    return device.type in ("cpu", "cuda", "mps") and torch.is_autocast_enabled(device.type)


@cache
def _is_mps(device: torch.device) -> bool:
    with MPS_TURN:
        return torch.empty(0, device=device).is_mps


@cache
def _computes(name: str) -> bool:
    """A card may be too old for torch's kernels, as a GTX 10xx is for the usual wheels."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool((torch.ones(1, device=name) + 1).item() == 2)
    except RuntimeError:
        return False
