"""Whether long use leaves memory, threads and layers flat. It needs a display, and takes a few minutes."""

import gc
from itertools import cycle

import psutil
from qtpy.QtWidgets import QApplication
from table import Table
from window import Window, nudge

import sinr_viewer as sv


def use(window, demos, changes, ticks):
    for _ in range(changes):
        window.control("field").setCurrentText(next(demos))
        handle = window.control("rotate_z").handle
        for tick in range(ticks):
            nudge(handle)
            window.controller.tick()
            if tick % 10 == 0:
                QApplication.processEvents()
        window.settle()


if __name__ == "__main__":
    opened, order, process = Window(), cycle(sv.DEMOS[:4]), psutil.Process()
    table = Table("changes of demo", "slider ticks", "memory, MB", "threads", "layers")
    use(opened, order, 8, 100)  # Libraries load, and the allocator finds its level.
    for done in range(0, 101, 20):
        use(opened, order, 20 * bool(done), 100)
        gc.collect()
        memory = f"{process.memory_info().rss / 1e6:.0f}"
        table.row(done, f"{100 * done:,}", memory, process.num_threads(), len(opened.viewer.layers))
    opened.close()
