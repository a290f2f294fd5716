"""A ring of bunnies that share one network: a figure, a film, one mesh, and a scene to open in the window."""

import numpy as np

import sinr_viewer as sv

bunny = sv.open_item("bunny").with_view("normals", shown=False).with_view("z", shown=False)
colours = ["#f4e3c1", "#8ecae6", "#f4a6a0", "#a8d5a2", "#c9b1e8", "#ffcf70"]
turns = [sv.Transform.rotate_degrees(0, angle, 0) for angle in np.arange(6) * 60]
aside = sv.Transform.translate([0, 0, 0.2])
items = [bunny.posed(turn @ aside).coloured(colour) for turn, colour in zip(turns, colours, strict=True)]
tilt = sv.Transform.rotate_degrees(-30, 0, 0)
scene = sv.Scene(items, camera=sv.Sight([0, 0.11, 0], 0.46, (4, 3), tilt @ [0, 0, -1], tilt @ [0, 1, 0]))

sv.render(scene, "ring.png", background="transparent")
sv.film(scene, "ring.mp4", sv.turntable(), seconds=2, size=(640, 480))
sv.export(scene, "ring.glb", resolution=96)
sv.save_scene(scene, "ring.scene.json")
