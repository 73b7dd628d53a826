"""Usage: train.py SURROGATE_FOLDER MODEL_FILE. Trains the second figure's model on its captures."""

import sys
from pathlib import Path

import numpy as np
import torch

folder, path = sys.argv[1:]
shards = [np.load(shard) for shard in Path(folder).glob("captures/*.npy")]


def columns(*names: str) -> torch.Tensor:
    tables = [np.column_stack([rows[name] for name in names]) for rows in shards]
    return torch.tensor(np.concatenate(tables), dtype=torch.float32)


x = columns("dist", "x", "y")  # the inputs, in the order declared
y = columns("dist.out")


class Scaled(torch.nn.Module):  # type: ignore[misc]
    """Takes and gives the program's own units. phasm folds the scaling into the layers."""

    def __init__(self) -> None:
        super().__init__()
        self.net = torch.nn.Sequential(
            torch.nn.Linear(9, 16), torch.nn.SiLU(), torch.nn.Linear(16, 1)
        )
        for name, values in [("x", x), ("y", y)]:
            self.register_buffer(f"{name}_mean", values.mean(0))
            self.register_buffer(f"{name}_std", values.std(0))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.net((inputs - self.x_mean) / self.x_std) * self.y_std + self.y_mean


torch.manual_seed(0)
torch.set_num_threads(1)
model = Scaled()
optimiser = torch.optim.Adam(model.parameters())
schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, max_lr=0.03, total_steps=3000)
for _ in range(3000):
    batch = torch.randint(len(x), (256,))
    optimiser.zero_grad()
    ((model(x[batch]) - y[batch]) / model.y_std).square().mean().backward()
    optimiser.step()
    schedule.step()

torch.jit.script(model.eval()).save(path)
