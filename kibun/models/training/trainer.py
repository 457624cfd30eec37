"""The one training loop, for emotion models and taggers alike."""

import hashlib
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from kibun.errors import KibunError
from kibun.models.batching import Inputs
from kibun.models.schedule import Schedule
from kibun.models.training.network import Network
from kibun.progress import progress

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 60.0
_WARM_UP = 0.06
_LENGTH_JITTER = 0.08
_GRADIENT_NORM = 1.0


@dataclass(frozen=True)
class Task:
    name: str
    """Its head in the network."""
    inputs: Inputs
    """Framed token ids. Each is read anew for every batch, so a sequence may crop at random."""
    targets: np.ndarray
    """A row an input, from 0 to 1. NaN is a missing label, and teaches nothing."""
    loss: Literal["bce", "softmax", "mse"] = "bce"
    weight: float = 1.0


def fit(
    network: Network,
    tasks: Sequence[Task],
    schedule: Schedule,
    *,
    seed: int = 0,
    checkpoints: Path | None = None,
    description: str = "Training",
) -> None:
    """Train in place, on one batch of every task a step. Call `torch.manual_seed` before building the network.

    With `checkpoints`, a run that was interrupted goes on from its last saved step if its data and settings are the
    same, and ends as if it had never stopped. The caller removes the folder once it has no more use for it.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device).train()
    optimizers = _optimizers(network, schedule)
    peaks = [optimizer.param_groups[0]["lr"] for optimizer in optimizers]
    steps = schedule.epochs * -(-len(tasks[0].inputs) // schedule.batch_size)
    torch.manual_seed(seed)
    saved = _Checkpoint(checkpoints, network, optimizers, tasks, (schedule, seed)) if checkpoints else None
    done = saved.restore() if saved else 0
    streams = [_batches(task.inputs, schedule.batch_size, [seed, number]) for number, task in enumerate(tasks)]
    dense = [weight for group in optimizers[0].param_groups for weight in group["params"]]

    with progress(description, steps) as advance:
        advance(done)
        for step, batches in enumerate(islice(zip(*streams, strict=True), done, steps), done + 1):
            if schedule.optimizer == "adamw":
                for optimizer, peak in zip(optimizers, peaks, strict=True):
                    optimizer.param_groups[0]["lr"] = peak * min(step / (_WARM_UP * steps), 1 - (step - 1) / steps)
            for task, rows in zip(tasks, batches, strict=True):
                (task.weight * task_loss(network, task, rows)).backward()
            if not nn.utils.clip_grad_norm_(dense, _GRADIENT_NORM).isfinite():
                raise KibunError(f"Training diverged at step {step}. Lower the learning rate.")
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()
            if saved:
                saved.keep(step, last=step == steps)
            advance(1)
    network.eval()


def task_loss(network: Network, task: Task, rows: Sequence[int]) -> torch.Tensor:
    ids, mask = network.tensors([task.inputs[row] for row in rows])
    with network.in_bf16():
        logits = network(ids, mask, task.name).float()
    targets = torch.as_tensor(task.targets[rows], dtype=torch.float32, device=ids.device)
    known, targets = ~targets.isnan(), targets.nan_to_num()
    if task.loss == "softmax":
        return functional.cross_entropy(logits, targets)
    loss = functional.mse_loss if task.loss == "mse" else functional.binary_cross_entropy_with_logits
    return (loss(logits, targets, reduction="none") * known).sum() / known.sum().clamp(min=1)


def _optimizers(network: Network, schedule: Schedule) -> list[Any]:
    """Return the optimizer of the dense weights, then that of any sparsely updated vectors."""
    sparse = [module.weight for module in network.modules() if getattr(module, "sparse", False)]
    dense = [each for each in network.parameters() if each.requires_grad and not any(each is other for other in sparse)]
    rate, decay = schedule.learning_rate, schedule.weight_decay
    if schedule.optimizer == "adabound":
        from pytorch_optimizer import AdaBound

        optimizers = [AdaBound(dense, lr=rate, final_lr=schedule.final_learning_rate, weight_decay=decay)]
    else:
        optimizers = [torch.optim.AdamW(dense, lr=rate, weight_decay=decay, fused=True)]
    if sparse:
        optimizers.append(torch.optim.SparseAdam(sparse, lr=schedule.piece_learning_rate, eps=1e-6))
    return optimizers


def _batches(inputs: Inputs, size: int, seed: list[int]) -> Iterator[list[int]]:
    """Yield rows of like length without end, in a new order each pass."""
    lengths = np.array([len(each) for each in inputs])
    for epoch in count():
        random = np.random.default_rng([*seed, epoch])
        order = np.argsort(lengths * random.lognormal(0, _LENGTH_JITTER, len(lengths)))
        for start in random.permutation(np.arange(0, len(order), size)):
            yield order[start : start + size].tolist()


class _Checkpoint:
    """A run's state, in a file named by all that decides the run."""

    def __init__(
        self, folder: Path, network: Network, optimizers: list[Any], tasks: Sequence[Task], settings: object
    ) -> None:
        self._weights = {name: each for name, each in network.named_parameters() if each.requires_grad}
        self._optimizers = optimizers
        digest = hashlib.sha256(repr((settings, network)).encode())
        for weight in self._weights.values():
            digest.update(weight.detach().cpu().numpy().tobytes())
        for task in tasks:
            digest.update(repr((task.loss, task.weight, list(task.inputs))).encode() + task.targets.tobytes())
        folder.mkdir(parents=True, exist_ok=True)
        self._file = folder / f"{digest.hexdigest()[:24]}.pt"
        self._kept = time.monotonic()

    def restore(self) -> int:
        if not self._file.exists():
            return 0
        state = torch.load(self._file, map_location="cpu", weights_only=True)
        for name, weight in self._weights.items():
            weight.data.copy_(state["weights"][name])
        for optimizer, saved in zip(self._optimizers, state["optimizers"], strict=False):
            optimizer.load_state_dict(saved)
        torch.set_rng_state(state["random"])
        logger.info("Resuming from step %d.", state["step"])
        return int(state["step"])

    def keep(self, step: int, *, last: bool) -> None:
        if last or time.monotonic() - self._kept >= CHECKPOINT_SECONDS:
            optimizers = [] if last else [optimizer.state_dict() for optimizer in self._optimizers]
            state = {"step": step, "weights": self._weights, "optimizers": optimizers, "random": torch.get_rng_state()}
            partial = self._file.with_suffix(".partial")
            torch.save(state, partial)
            partial.replace(self._file)
            self._kept = time.monotonic()
