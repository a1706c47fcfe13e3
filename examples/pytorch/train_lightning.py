"""Trains a small network with Lightning. One callback makes it a cooperative spot job."""

import argparse
import hashlib
import time

import lightning
import torch
import weft.lightning
from torch import nn
from torch.utils.data import DataLoader

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pause", type=float, default=0, help="seconds to add to each batch")
pause = parser.parse_args().pause


class Regression(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(16, 64), nn.Tanh(), nn.Dropout(0.1), nn.Linear(64, 1))

    def training_step(self, inputs: torch.Tensor) -> torch.Tensor:
        time.sleep(pause)
        loss = nn.functional.mse_loss(self.layers(inputs), inputs.sin().sum(dim=1, keepdim=True))
        if self.global_step % 5 == 4:
            self.print(f"step {self.global_step + 1}: loss {loss.item():.3f}")
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=0.01)


lightning.seed_everything(0)
model = Regression()
trainer = lightning.Trainer(max_epochs=2, enable_progress_bar=False, callbacks=[weft.lightning.WeftCheckpoint()])
trainer.fit(model, DataLoader(torch.randn(400, 16), batch_size=8, shuffle=True))

weights = repr([parameter.tolist() for parameter in model.parameters()])
print(f"weights {hashlib.sha256(weights.encode()).hexdigest()}")
