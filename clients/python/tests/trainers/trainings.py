"""Tiny trainings in which everything that a resume can get wrong changes the weights."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from typing import Any

import lightning
import numpy
import torch
import transformers
from torch import nn
from torch.utils.data import DataLoader, Dataset, IterableDataset

import weft.huggingface
import weft.lightning

# It is told of each batch that is trained on, with the number of optimizer steps before it.
OnBatch = Callable[[int], None]

EXAMPLES = 28


class Examples(Dataset):
    def __init__(self, noisy: bool = True) -> None:
        self.inputs = torch.randn(EXAMPLES, 4, generator=torch.Generator().manual_seed(1))
        self.noisy = noisy

    def __len__(self) -> int:
        return EXAMPLES

    def __getitem__(self, index: int) -> dict[str, Any]:
        noise = torch.rand(4) + random.random() + numpy.random.rand() if self.noisy else 0
        return {"inputs": self.inputs[index] + noise / 10, "labels": self.inputs[index].sum()}


class Stream(IterableDataset):
    def __iter__(self) -> Iterator[dict[str, Any]]:
        examples = Examples()
        return (examples[index] for index in torch.randperm(EXAMPLES).tolist())


class LoaderWithState:
    """Its order comes from a count of its own, and differs between ranks."""

    def __init__(self, rank: int) -> None:
        self.count = 100 * rank
        self.in_epoch = 0

    def __iter__(self) -> Iterator[dict[str, Any]]:
        while self.in_epoch < 7:
            self.count += 1
            self.in_epoch += 1
            yield {"inputs": torch.full((2, 4), self.count / 100), "labels": torch.ones(2)}
        self.in_epoch = 0

    def state_dict(self) -> dict[str, int]:
        return dict(vars(self))

    def load_state_dict(self, state: dict[str, int]) -> None:
        vars(self).update(state)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 8), nn.Dropout(0.3), nn.Linear(8, 1))

    def forward(self, inputs: Any, labels: Any) -> dict[str, Any]:
        return {"loss": nn.functional.mse_loss(self.layers(inputs).squeeze(1), labels)}


def with_huggingface(
    on_batch: OnBatch, *, stream: bool = False, noisy: bool = True, patience: int = 0, **options: Any
) -> nn.Module:
    """One rank takes 5 steps an epoch, and two take 3. The last step of an epoch has fewer batches."""

    class Reporter(transformers.TrainerCallback):
        def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
            on_batch(state.global_step)

    transformers.set_seed(0)
    defaults = {
        "output_dir": "output",
        "use_cpu": True,
        "disable_tqdm": True,
        "num_train_epochs": 3,
        "per_device_train_batch_size": 2,
        "gradient_accumulation_steps": 3,
        "learning_rate": 0.01,
        "warmup_steps": 2,
        "eval_strategy": "steps",
        "eval_steps": 2,
        "save_only_model": True,
    }
    trainer = transformers.Trainer(
        Network(),
        transformers.TrainingArguments(**defaults | options),
        train_dataset=Stream() if stream else Examples(noisy),
        eval_dataset=Examples(noisy),
        callbacks=[Reporter(), *([transformers.EarlyStoppingCallback(patience)] if patience else [])],
    )
    weft.huggingface.attach(trainer)
    trainer.train()
    return trainer.model


class Module(lightning.LightningModule):
    def __init__(self, on_batch: OnBatch, loader: Callable[[int], Any]) -> None:
        super().__init__()
        self.network = Network()
        self.on_batch = on_batch
        self.loader = loader

    def train_dataloader(self) -> Any:
        return self.loader(self.global_rank)

    def training_step(self, batch: Any) -> Any:
        self.on_batch(self.global_step)
        return self.network(**batch)["loss"]

    def validation_step(self, batch: Any) -> None:
        # It never improves, so every step of the plateau scheduler lowers the rate.
        self.log("score", 1.0, batch_size=1, sync_dist=True)

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.Adam(self.parameters(), lr=0.01)
        schedulers = torch.optim.lr_scheduler
        return [optimizer], [
            {"scheduler": schedulers.ExponentialLR(optimizer, 0.95), "interval": "step"},
            {"scheduler": schedulers.ExponentialLR(optimizer, 0.8), "interval": "epoch"},
            {"scheduler": schedulers.ReduceLROnPlateau(optimizer, factor=0.5, patience=0), "monitor": "score"},
        ]


def shuffled(rank: int, *, noisy: bool = True, **options: Any) -> Any:
    return DataLoader(Examples(noisy), batch_size=2, shuffle=True, **options)


def with_lightning(
    on_batch: OnBatch,
    *,
    loader: Callable[[int], Any] = shuffled,
    validation: dict[str, Any] | None = None,
    name: str | None = None,
    **options: Any,
) -> nn.Module:
    """Takes as many steps as `with_huggingface`."""
    lightning.seed_everything(0)
    module = Module(on_batch, loader)
    defaults = {"accelerator": "cpu", "max_epochs": 3, "accumulate_grad_batches": 3, "val_check_interval": 6}
    trainer = lightning.Trainer(callbacks=[weft.lightning.WeftCheckpoint(name=name)], **defaults | options)
    trainer.fit(module, val_dataloaders=DataLoader(Examples(noisy=False), batch_size=14, **validation or {}))
    return module
