"""How long and how fast a network is trained."""

from typing import Annotated, Literal

import msgspec

Count = Annotated[int, msgspec.Meta(ge=1)]
Rate = Annotated[float, msgspec.Meta(gt=0)]


class Schedule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    epochs: Count = 3
    """Passes over the first task. The others cycle beside it."""
    batch_size: Count = 32
    optimizer: Literal["adamw", "adabound"] = "adamw"
    """AdamW warms up and then decays linearly. AdaBound follows its own bounds."""
    learning_rate: Rate = 5e-5
    final_learning_rate: Rate = 1e-2
    """The rate of plain descent on which AdaBound's bounds close."""
    piece_learning_rate: Rate = 1e-3
    """For a recurrent encoder's vectors, each of which is updated only when its piece is seen."""
    weight_decay: Annotated[float, msgspec.Meta(ge=0)] = 0.01
