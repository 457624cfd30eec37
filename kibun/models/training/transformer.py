"""Any Hugging Face encoder, pooled to one vector a text."""

from typing import Any, Literal

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers
from torch import nn

from kibun.errors import KibunError
from kibun.models.batching import WIDTH_STEP
from kibun.models.vocabulary import Framing, Vocabulary

Pooling = Literal["mean", "cls"]


class TransformerEncoder(nn.Module):
    def __init__(
        self, name: str, *, layers: int | None = None, pooling: Pooling = "mean", train_embeddings: bool = False
    ) -> None:
        """`layers` keeps only the lowest ones. Word vectors are most of the weights, so they are frozen by default."""
        super().__init__()
        self.body = load_pretrained(name, layers)
        self.body.get_input_embeddings().requires_grad_(train_embeddings)
        self.pooling = pooling
        self.width: int = self.body.config.hidden_size

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states = self.body(input_ids=ids, attention_mask=mask).last_hidden_state
        if self.pooling == "cls":
            return states[:, 0]
        weights = mask.unsqueeze(-1).to(states.dtype)
        return (states * weights).sum(1) / weights.sum(1)


def load_pretrained(name: str, layers: int | None = None) -> Any:
    config = _from_hub(transformers.AutoConfig, name)
    if layers and layers < config.num_hidden_layers:
        config.num_hidden_layers = layers
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[:layers]
    # Eager attention is the form that exports, and on a CPU it is no slower at these lengths.
    return _from_hub(transformers.AutoModel, name, config=config, attn_implementation="eager", dtype=torch.float32)


def load_vocabulary(name: str, max_tokens: int) -> Vocabulary:
    """Restate an encoder's tokenizer in a form that serves without Transformers."""
    original = _from_hub(transformers.AutoTokenizer, name)
    mecab = None
    if getattr(original, "word_tokenizer_type", None) == "mecab" and original.subword_tokenizer_type == "wordpiece":
        mecab = (original.mecab_kwargs or {}).get("mecab_dic", "unidic_lite")
        tokenizer = Tokenizer(models.WordPiece(dict(original.vocab), unk_token=str(original.unk_token)))
        tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    elif hasattr(original, "backend_tokenizer"):
        tokenizer = Tokenizer.from_str(original.backend_tokenizer.to_str())
    else:
        raise KibunError(f"Kibun cannot serve the tokenizer of {name}. Choose an encoder that has a tokenizer.json.")
    framed, bare = original("a")["input_ids"], original("a", add_special_tokens=False)["input_ids"]
    start = next(start for start in range(len(framed)) if framed[start : start + len(bare)] == bare)
    # Padding must fit too. This also leaves RoBERTa the two positions that it keeps for itself.
    longest = _from_hub(transformers.AutoConfig, name).max_position_embeddings // WIDTH_STEP * WIDTH_STEP
    if not len(framed) <= max_tokens <= longest:
        raise KibunError(f"{name} reads from {len(framed)} to {longest} tokens, not {max_tokens}. Change the length.")
    return Vocabulary(tokenizer, Framing(max_tokens, tuple(framed[:start]), tuple(framed[start + len(bare) :]), mecab))


def _from_hub(loader: Any, name: str, **options: Any) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return loader.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise KibunError(
            f"Cannot load the encoder {name}: {cause} Give a name on huggingface.co, or the encoder's folder."
        ) from None
