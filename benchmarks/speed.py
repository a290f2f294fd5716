"""The whole table of docs/speed.md."""

import dragging
import evaluator
import meshing
from startup import startup
from table import Table
from window import Window

import sinr_viewer as sv
from sinr_viewer.fields.devices import choose_device, describe_device

if __name__ == "__main__":
    print(describe_device(choose_device()))
    table = Table(*evaluator.COLUMNS)
    for part in (*meshing.PARTS, *evaluator.PARTS):
        part(table, sv.load("bunny"))
    startup(table)
    window = Window()
    for part in dragging.PARTS:
        part(table, window)
    window.close()
