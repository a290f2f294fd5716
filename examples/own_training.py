"""Train one SINR on eight turned and moved copies of a vortex, in your own loop, and save it."""

import torch

import sinr_viewer as sv

torch.manual_seed(0)
poses = [sv.Transform.translate(torch.randn(2) / 4) @ sv.Transform.rotate_degrees(45 * k) for k in range(8)]
latents = [sv.Latent(g.matrix, g.translation) for g in poses]
origins = torch.stack([torch.tensor(g.translation).float() for g in poses])[:, None]
module = sv.SINR(2, {"velocity": "vector"}, width=32)
optimiser = torch.optim.Adam(module.parameters(), 3e-3)
for _ in range(300):
    offsets = 2 * torch.rand(8, 128, 2) - 1
    truth = offsets.flip(2) * torch.tensor([-1, 1]) * (-4 * offsets.square().sum(2, keepdim=True)).exp()
    loss = (module(origins + offsets, latents)["velocity"] - truth).square().mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
module.save("vortex.sinr")
print(f"The last batch's MSE is {loss.item():.1e}.")
