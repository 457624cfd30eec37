"""From text to the token ids that an encoder reads."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

import msgspec
from tokenizers import Tokenizer

from kibun.errors import KibunError

FILES = ("tokenizer.json", "framing.json")

Dictionary = Literal["ipadic", "unidic_lite"]


class Framing(msgspec.Struct, frozen=True):
    """What an encoder expects besides the pieces of a text."""

    max_tokens: int
    """The most that it reads at once, with prefix and suffix."""
    prefix: tuple[int, ...] = ()
    suffix: tuple[int, ...] = ()
    mecab: Dictionary | None = None
    """Set for tokenizers that expect words already split by MeCab, as Tohoku BERT's does."""


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer, framing: Framing) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A post that spells out "</s>" is text, not a control token.
        tokenizer.encode_special_tokens = True
        self.tokenizer = tokenizer
        self.framing = framing
        self.room = framing.max_tokens - len(framing.prefix) - len(framing.suffix)
        """How many pieces fit in one input."""
        self._thread = threading.local()

    @classmethod
    def load(cls, folder: Path) -> Self:
        tokenizer, framing = (folder / name for name in FILES)
        return cls(Tokenizer.from_file(str(tokenizer)), msgspec.json.decode(framing.read_bytes(), type=Framing))

    def save(self, folder: Path) -> None:
        tokenizer, framing = (folder / name for name in FILES)
        self.tokenizer.save(str(tokenizer), pretty=False)
        framing.write_bytes(msgspec.json.encode(self.framing))

    def pieces(self, normalized: Sequence[str]) -> list[list[int]]:
        """Return all the pieces of each text, however many. The texts have been through `kibun.text.normalize`."""
        if self.framing.mecab:
            normalized = list(map(self._splitter().parse, normalized))
        return [each.ids for each in self.tokenizer.encode_batch_fast(normalized, add_special_tokens=False)]

    def frame(self, pieces: Sequence[int]) -> list[int]:
        """Make one input from the first pieces that fit."""
        return [*self.framing.prefix, *pieces[: self.room], *self.framing.suffix] or [0]

    def windows(self, pieces: Sequence[int]) -> list[list[int]]:
        """Make inputs that cover every piece. They overlap by a quarter or more, so that no phrase is only seen cut."""
        last = len(pieces) - self.room
        if last <= 0:
            return [self.frame(pieces)]
        starts = [*range(0, last, max(self.room * 3 // 4, 1)), last]
        return [self.frame(pieces[start : start + self.room]) for start in starts]

    def _splitter(self) -> Any:
        # A MeCab tagger must not be shared between threads.
        if not hasattr(self._thread, "splitter"):
            from importlib import import_module

            import fugashi

            try:
                folder = Path(import_module(str(self.framing.mecab)).DICDIR)
            except ImportError:
                raise KibunError(f"This model splits words with {self.framing.mecab}. Install that package.") from None
            self._thread.splitter = fugashi.GenericTagger(f'-d "{folder}" -r "{folder / "mecabrc"}" -Owakati')
        return self._thread.splitter
