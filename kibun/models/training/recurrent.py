"""The fast encoder: a vector for each piece, read in both directions by an LSTM."""

import torch
from torch import nn
from torch.nn import functional

_DROPOUT = 0.2
# Whole pieces are dropped too, this much less often than their single values.
_PIECE_DROPOUT = 0.25
_MASKED = -1e4


class RecurrentEncoder(nn.Module):
    def __init__(self, pieces: nn.Module, hidden: int) -> None:
        """`pieces` turns ids into vectors of its `embedding_dim`: an Embedding, or at first a Lexicon."""
        super().__init__()
        self.pieces = pieces
        self.onward = nn.LSTM(pieces.embedding_dim, hidden, batch_first=True)
        self.backward = nn.LSTM(pieces.embedding_dim, hidden, batch_first=True)
        self.attention = nn.Linear(2 * hidden, 1)
        self.dropout = nn.Dropout(_DROPOUT)
        self.width = 4 * hidden

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        vectors = self._look_up(ids)
        # Turning each text round within its own length keeps padding behind it in both directions, so that a text's
        # states never depend on its batch. Packed sequences would do the same at a third of the speed.
        positions = torch.ones_like(mask).cumsum(1) - 1
        turned = torch.where(mask > 0, mask.sum(1, keepdim=True) - 1 - positions, positions)
        turned = turned + (torch.ones_like(mask).cumsum(0) - 1) * ids.shape[1]
        backward = self.backward(functional.embedding(turned, vectors.flatten(0, 1)))[0]
        states = torch.cat([self.onward(vectors)[0], functional.embedding(turned, backward.flatten(0, 1))], 2)
        padding = (1 - mask).unsqueeze(-1) * _MASKED
        attended = (self.attention(states) + padding).transpose(1, 2).softmax(2) @ states
        return self.dropout(torch.cat([attended[:, 0], (states + padding).max(1).values], 1))

    def _look_up(self, ids: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return self.pieces(ids)
        # A batch repeats most of its pieces, and a Lexicon works for each one that it is given.
        distinct, places = ids.unique(return_inverse=True)
        vectors = functional.embedding(places, self.dropout(self.pieces(distinct)))
        return vectors * (torch.rand(*ids.shape, 1, device=ids.device) >= _PIECE_DROPOUT * self.dropout.p)
