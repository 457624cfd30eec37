"""Opening files, standard input and file objects as bytes, within the limit on expansion."""

import gzip
import io
import shutil
import sys
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from kibun.errors import KibunError
from kibun.records import printable

MAX_EXPANSION = 500
FREE_EXPANSION = 2**20
"""Bytes that an archive may expand to on top of its ratio, since small repetitive files compress very well."""
_LARGEST_READ = 8192
"""Keeps the count of packed bytes close to the number that were really unpacked."""


class _Copy(NamedTuple):
    name: str
    stream: IO[bytes]


FileLike = str | Path | IO[bytes] | _Copy


def name_of(file: FileLike) -> str:
    """The file's name without its folder, fit to be shown."""
    name = file if isinstance(file, str | Path) else getattr(file, "name", None)
    if not isinstance(name, str | Path):
        return "upload"
    return "stdin" if str(name) == "-" else printable(unicodedata.normalize("NFC", Path(name).name or str(name)))


@contextmanager
def reading_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise KibunError(f"{name} is damaged or cut short ({error}). Download or save it again.") from None
    except OSError as error:
        raise KibunError(f"Cannot read {error.filename or name}: {error.strerror or error}. Check the path.") from None


def open_bytes(file: FileLike, stack: ExitStack) -> IO[bytes]:
    """The file from its start. Only what is opened here is closed by the stack."""
    if isinstance(file, str | Path):
        if str(file) == "-":
            return sys.stdin.buffer
        if Path(file).is_dir():
            raise KibunError(f"{file} is a folder. Name a file in it; for an X archive, data/tweets.js or the ZIP.")
        return stack.enter_context(Path(file).open("rb"))
    stream = file.stream if isinstance(file, _Copy) else file
    if stream.seekable():
        stream.seek(0)
    return stream


def rereadable(file: FileLike) -> tuple[FileLike, Callable[[], None]]:
    """The file itself, or a temporary copy if it is a pipe, and the function that discards any copy."""
    kept = ExitStack()
    with reading_errors(name_of(file)), ExitStack() as stack:
        stream = open_bytes(file, stack)
        if str(file) == "-" or not stream.seekable():
            file = _Copy(name_of(file), spool(stream, kept))
    return file, kept.close


def spool(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy


class _Metered(io.RawIOBase):
    """Counts the bytes read from a stream, and leaves it open."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, check: Callable[[int], None] | None = None) -> None:
        self._stream, self._check = stream, check
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), _LARGEST_READ))
        buffer[: len(data)] = data
        self.count += len(data)
        if self._check:
            self._check(self.count)
        return len(data)


def peekable(stream: IO[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Metered(stream))


def gunzip(stream: IO[bytes], name: str) -> io.BufferedReader:
    packed = _Metered(stream)
    unpacked = gzip.GzipFile(fileobj=packed, mode="rb")
    return io.BufferedReader(_Metered(unpacked, lambda size: check_expansion(name, packed.count, size)))


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> IO[bytes]:
    # zipfile never returns more than the size that a member declares.
    check_expansion(name, member.compress_size, member.file_size)
    try:
        return archive.open(member)
    except ValueError as error:
        raise zipfile.BadZipFile(error) from None
    except RuntimeError, NotImplementedError:
        raise KibunError(f"{name} has a password or an unusual compression. Unpack it, and name its file.") from None


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > FREE_EXPANSION + MAX_EXPANSION * packed:
        raise KibunError(
            f"{name} expands to over {MAX_EXPANSION} times its size, which real posts never do. "
            "If you trust it, unpack it first."
        )
