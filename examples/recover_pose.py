"""Find the pose of a flow from 200 of its vectors, by gradient descent through z."""

import torch

import sinr_viewer as sv

flow = sv.load("flow", device="cpu")
points = torch.tensor(flow.random_points(200)) / 2
seen = (sv.Transform.translate([0.3, -0.2]) @ sv.Transform.rotate_degrees(25) @ flow)(points, 1.0)["velocity"]

radians, shift = torch.zeros((), requires_grad=True), torch.zeros(2, requires_grad=True)
optimiser = torch.optim.Adam([radians, shift], 0.05)
for _ in range(200):
    g = sv.Transform.translate(shift) @ sv.Transform.rotate_degrees(radians.rad2deg())
    optimiser.zero_grad()
    ((g @ flow)(points, 1.0)["velocity"] - seen).square().mean().backward()
    optimiser.step()
print(f"It is turned by {radians.rad2deg().item():.1f}°, and moved by {shift.detach().numpy().round(2)}.")
