"""Encoders joined to heads: one plain task, or shared-private multi-task learning."""

import copy
from collections.abc import Mapping
from contextlib import nullcontext

import numpy as np
import torch
from torch import nn

from kibun.models.batching import Inputs, pad, token_batches

MAIN = "main"
_TOKENS_A_BATCH = 2048
# A straight line close to the sigmoid, over the logits that emotions mostly take.
_LINE_SLOPE, _LINE_OFFSET = 0.1, 0.45


class Network(nn.Module):
    def __init__(self, encoder: nn.Module, outputs: Mapping[str, int], *, private: bool = False) -> None:
        """`encoder` maps ids and a mask to vectors of its `width`. `outputs` gives each task's number of outputs.

        With `private`, each task also gets its own copy of the encoder, and its head reads that one's vector joined
        to the shared one's (Asano and Matsuhara's SP-MTL).
        """
        super().__init__()
        self.shared = encoder
        # Frozen weights are the same in every copy, so the copies share them.
        frozen = {id(weight): weight for weight in encoder.parameters() if not weight.requires_grad}
        self.private = nn.ModuleDict({task: copy.deepcopy(encoder, dict(frozen)) for task in outputs if private})
        width = encoder.width * (2 if private else 1)
        self.heads = nn.ModuleDict({task: nn.Linear(width, count) for task, count in outputs.items()})

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, task: str = MAIN) -> torch.Tensor:
        features = self.shared(ids, mask)
        if self.private:
            features = torch.cat([self.private[task](ids, mask), features], 1)
        return self.heads[task](features)

    def tensors(self, inputs: Inputs) -> tuple[torch.Tensor, ...]:
        device = self.heads[MAIN].weight.device
        return tuple(torch.from_numpy(array).to(device) for array in pad(inputs))

    @torch.no_grad()
    def logits(self, inputs: Inputs, task: str = MAIN, *, rough: bool = False) -> np.ndarray:
        """Return a task's raw outputs for framed inputs. `rough` gives up the third digit for speed."""
        self.eval()
        logits = np.empty((len(inputs), self.heads[task].out_features), np.float32)
        with self.in_bf16() if rough else nullcontext():
            for batch in token_batches(inputs, _TOKENS_A_BATCH):
                outputs = self(*self.tensors([inputs[position] for position in batch]), task)
                logits[batch] = outputs.float().cpu().numpy()
        return logits

    def in_bf16(self) -> torch.autocast:
        """Compute in 16 bits where the processor has them."""
        device = self.heads[MAIN].weight.device.type
        if device == "cuda":
            return torch.autocast(device, torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False))
        return torch.autocast(device, torch.bfloat16, torch.cpu._is_avx512_bf16_supported())

    @torch.no_grad()
    def start_at_base_rates(self, targets: np.ndarray) -> None:
        """Set the main head's bias to the labels' mean, so that short runs do not spend their steps finding it."""
        rates = np.nan_to_num(targets).sum(0) / np.maximum((~np.isnan(targets)).sum(0), 1)
        self.heads[MAIN].bias.copy_(torch.logit(torch.as_tensor(rates), eps=0.005))

    @torch.no_grad()
    def start_from_head(self, trained: nn.Linear) -> None:
        """Given the head that the encoder was trained with, begin by scoring just as it did.

        Other tasks have no sigmoid, and begin near it. They then pull the shared encoder the way the main head reads.
        """
        copies = 2 if self.private else 1
        for task, head in self.heads.items():
            slope, offset = (1, 0) if task == MAIN else (_LINE_SLOPE, _LINE_OFFSET)
            head.weight.copy_(trained.weight.repeat(1, copies) * slope / copies)
            head.bias.copy_(trained.bias * slope + offset)
