"""Test and steer your own torch module f(x, z)."""

import torch

import sinr_viewer as sv


class InFrame(torch.nn.Module):
    """An MLP that sees x only in z's frame. If it also answers in that frame, it is steerable, trained or not."""

    def __init__(self, answers_in_frame: bool) -> None:
        super().__init__()
        self.mlp = torch.nn.Sequential(torch.nn.Linear(2, 32), torch.nn.Tanh(), torch.nn.Linear(32, 2, bias=False))
        self.answers_in_frame = answers_in_frame

    def forward(self, x, z):
        local = torch.linalg.solve(z.frame, (x - z.origin).T).T
        coefficients = self.mlp(local)
        return coefficients @ z.frame.T if self.answers_in_frame else coefficients


if __name__ == "__main__":
    fields = [
        sv.wrap(InFrame(right).double(), {"velocity": "vector"}, bounds=[[-3, -3], [3, 3]], name=name)
        for name, right in (("steerable", True), ("forgets to turn its vectors", False))
    ]
    for field in fields:
        print(field.about.name, sv.check(field), sep="\n")
    sv.view(*fields)  # Press Inspect in the Steer dock, and drag the sliders.
