"""Bytes to text, and text to lines."""

import codecs
import io
from collections.abc import Iterable, Iterator
from typing import IO

from kibun.errors import KibunError

MAX_LINE_LENGTH = 32_000_000
"""In characters. A page of 500 posts from twarc2 is one line of a few million."""
UNDECODABLE = "\udcff"
"""Stands for bytes that the encoding cannot read. No decoder yields it otherwise."""
UNDECODABLE_PROBLEM = "bytes of another encoding (see --encoding)"

_ENCODINGS = ["utf_8", "utf_16", "cp932"]
_CHUNK = 2**16
_MAY_BE_PART_OF_A_CHARACTER = bytes(range(0x31, 0x100))

codecs.register_error("kibun.mark", lambda error: (UNDECODABLE, error.end))


def decode(stream: IO[bytes], encoding: str | None, name: str) -> Iterator[str]:
    """Yield the text in pieces. ASCII reads alike in every candidate encoding, so the choice waits for other bytes."""
    chunk = stream.read(_CHUNK)
    while encoding is None and chunk.isascii() and b"\0" not in chunk:
        if not chunk:
            return
        yield chunk.decode()
        chunk = stream.read(_CHUNK)
    chunk += stream.read(_CHUNK)
    decoder = _decoder(encoding or _detect(chunk, name))
    try:
        yield decoder.decode(chunk).removeprefix("\ufeff")
        while chunk := stream.read(_CHUNK):
            yield decoder.decode(chunk)
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise KibunError(f"{name} is not in the encoding {encoding!r}: {error}. Correct --encoding.") from None


def _detect(sample: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    if len(sample) == 2 * _CHUNK:
        # End on a whole character in every candidate: after an even number of bytes, the last of them a low one.
        sample = sample[: 2 * len(sample[1::2].rstrip(_MAY_BE_PART_OF_A_CHARACTER))]
    # Posts are full of what the library takes for noise, so accept any amount of it.
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    possible = {encoding for match in matches for encoding in match.could_be_from_charset}
    if possible.isdisjoint(_ENCODINGS):
        raise KibunError(
            f"{name} is not text in UTF-8, UTF-16 or CP932 (Shift JIS). Name its encoding with --encoding; "
            "if it is one of those and partly damaged, that reads the undamaged rows."
        )
    return next(encoding for encoding in _ENCODINGS if encoding in possible)


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        " ".encode(encoding)  # Refuses codecs that are not text encodings.
        # What people call Shift JIS is Microsoft's, with ① and 髙.
        actual = "cp932" if codecs.lookup(encoding).name == "shift_jis" else encoding
    except LookupError, ValueError:
        raise KibunError(f"Unknown encoding {encoding!r}. Give --encoding a name such as utf-8 or cp932.") from None
    return codecs.getincrementaldecoder(actual)(errors="kibun.mark")


def split_lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Yield lines with their endings: LF, CRLF or CR, and none of the other characters that Unicode breaks at."""
    unfinished: list[str] = []
    length = count = 0
    for piece in pieces:
        unfinished.append(piece)
        length += len(piece)
        if "\n" in piece or "\r" in piece:
            lines = io.StringIO("".join(unfinished), newline="").readlines()
            unfinished = [] if lines[-1].endswith("\n") else [lines.pop()]
            length, count = sum(map(len, unfinished)), count + len(lines)
            yield from lines
        elif length > MAX_LINE_LENGTH:
            raise KibunError(
                f"Line {count + 1} of {name} is longer than {MAX_LINE_LENGTH:,} characters. Put each post on a line of "
                "its own; for one long JSON document, give --input-format json."
            )
    yield from io.StringIO("".join(unfinished), newline="")
