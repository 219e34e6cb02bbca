"""A path or an upload, as bytes with a name, within the limits on size."""

import gzip
import io
import math
import os
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np

from workbench._common.limits import FILE_BYTES, MEGABYTE, UNPACKED_BYTES, VALUES

PathOrFile = str | os.PathLike[str] | IO[bytes]


class Refusal(ValueError):
    """An error that is already worded for the user."""


@dataclass(frozen=True)
class File:
    """A file's unpacked bytes. ``suffix`` is its ending before any ``.gz``, in lower case.

    ``notes`` gathers the warnings for the user.
    """

    name: str
    suffix: str
    content: bytes
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, source: PathOrFile, encoding: str | None = None) -> "File":
        if isinstance(source, str | os.PathLike):
            with Path(source).expanduser().open("rb") as stream:
                return cls.read(stream, encoding)
        if hasattr(source, "read") and not isinstance(source, io.TextIOBase):
            name = PurePath(str(getattr(source, "name", "The file"))).name
            _check_before_reading(name, source)
            content = source.read()
        else:
            raise ValueError(
                f"Give a path, or a file opened in binary mode, not {type(source).__name__}."
            )
        if content.startswith(b"\x1f\x8b"):
            content = _gunzip(name, content)
        if not content:
            raise Refusal(f"{name} is empty.")
        return cls(name, PurePath(name.lower().removesuffix(".gz")).suffix, content, encoding)

    def open(self) -> io.BytesIO:
        return io.BytesIO(self.content)

    @cached_property
    def text(self) -> str:
        """With composed accents and plain line ends, and without DOS's end mark."""
        from bs4 import UnicodeDammit  # Slow to import, and a lab opens without it.

        if self.encoding:
            text: str | None = self._decoded(self.encoding)
        else:
            decoded = UnicodeDammit(self.content, user_encodings=["utf-8", "cp1252"])
            text, taken = decoded.unicode_markup, str(decoded.original_encoding)
            if not taken.startswith("utf"):
                self.notes.append(
                    f"{self.name} is not Unicode, so it was read as "
                    f"{taken.replace('cp1252', 'Windows-1252 (cp1252)')}. If its letters look "
                    "garbled, set encoding=."
                )
        if text is None or "\0" in text:
            raise Refusal(
                f"{self.name} is not text: it holds NUL bytes. Save it as UTF-8 text or CSV, "
                "or as .xlsx, .npy, .mat or .wav with that ending. If it is text, check encoding=."
            )
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return unicodedata.normalize("NFC", text.removesuffix("\x1a"))

    def _decoded(self, encoding: str) -> str:
        try:
            return self.content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, TypeError):
            raise Refusal(
                f"{encoding!r} is not a known encoding. Set encoding= to one such as 'utf-8', "
                "'cp1251' or 'shift_jis'."
            ) from None
        except UnicodeError as error:
            raise Refusal(
                f"{self.name} cannot be read as {encoding!r} ({error}). Check encoding=."
            ) from None

    def check_values(self, count: int) -> None:
        _check_values(self.name, count)

    def check_archive(self) -> None:
        """``zipfile`` never unpacks more than a member declares, so those sizes are checked."""
        with zipfile.ZipFile(self.open()) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > len(self.content):
            _check_unpacked(self.name, size)


def npy_header(stream: IO[bytes]) -> tuple[int, np.dtype[Any]]:
    """The count and type of the values that an .npy file declares, without loading them."""
    npy = np.lib.format
    is_short = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0)(stream)
    return math.prod(shape), dtype


def _check_before_reading(name: str, stream: IO[bytes]) -> None:
    """Refuse a file by its size, or an array by its header, if the stream lets us look ahead."""
    if not getattr(stream, "seekable", bool)():
        return
    start, count = stream.tell(), 0
    size = stream.seek(0, os.SEEK_END) - start
    stream.seek(start)
    if stream.read(6) == b"\x93NUMPY":
        stream.seek(start)
        # A damaged header is reported later, by whoever parses the file.
        with suppress(Exception):
            count = npy_header(stream)[0]
    stream.seek(start)
    _check_values(name, count)
    if size > FILE_BYTES:
        raise Refusal(
            f"{name} is {size // MEGABYTE:,} MB, and the limit for a file is "
            f"{FILE_BYTES // MEGABYTE:,} MB. Use a part of it."
        )


def _check_values(name: str, count: int) -> None:
    if count > VALUES:
        raise Refusal(
            f"{name} holds about {count:,} values, and the limit is {VALUES:,}. Use a part of it."
        )


def _check_unpacked(name: str, size: int) -> None:
    if size > UNPACKED_BYTES:
        raise Refusal(
            f"{name} unpacks to more than the limit of {UNPACKED_BYTES // MEGABYTE} MB. "
            "Use a part of it."
        )


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Turn whatever error a library raises on a damaged file into one clear message."""
    try:
        yield
    except (Refusal, MemoryError):
        raise
    except Exception as error:
        raise Refusal(
            f"{name} is damaged, or is not {kind} ({error}). Save or copy it again."
        ) from error


def _gunzip(name: str, content: bytes) -> bytes:
    with parsing(name, "a gzip file"), gzip.open(io.BytesIO(content)) as packed:
        # Seeking unpacks without keeping anything.
        _check_unpacked(name, packed.seek(UNPACKED_BYTES + 1))
        packed.seek(0)
        return packed.read()
