"""Spreading pieces of work over the CPU's cores.

Torch spreads each operation over the cores, which pays only for operations too large for the cache, and its
idle threads then spin, taking cores from software OpenGL. Here each core runs whole pieces on its own instead.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

_MOST_THREADS = 8  # More would only wait for the interpreter.
_local = threading.local()

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def on_all_cores(work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> list[Result]:
    """`work` on each piece, with no gradients. Work that is itself such a piece stays on its core."""
    if getattr(_local, "is_helper", False):
        return [work(piece) for piece in pieces]
    # Each caller has its own helpers, so that a window never queues behind a fit, and they have its priority.
    if getattr(_local, "made_for", None) != (wanted := (os.getpid(), torch.get_num_threads())):
        _local.made_for, _local.pool = wanted, _new_pool(wanted[1])

    def quickly(piece: Piece) -> Result:
        with torch.inference_mode():
            return work(piece)

    return list(_local.pool.map(quickly, pieces))


def _new_pool(threads: int) -> ThreadPoolExecutor:
    count = min(threads, _MOST_THREADS)
    pool, all_started = ThreadPoolExecutor(count, thread_name_prefix="sinr-core"), threading.Barrier(count)

    def start(_: int) -> None:
        _local.is_helper = True
        torch.get_num_threads()  # Torch sets a thread up at its first call, which would undo the next line.
        torch.set_num_threads(threads // count)
        all_started.wait()

    list(pool.map(start, range(count)))
    torch.set_num_threads(threads)  # The setting is also the default for threads yet to come.
    return pool
