"""What the user has handed to a lab: a file, data from Python, or a model."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from workbench._common.limits import LAB_BYTES, MEGABYTE, UPLOAD_BYTES
from workbench.labs.kit.drafts import Draft


@dataclass(frozen=True)
class Upload:
    """A file held in memory. Its name picks the format and is never used as a path."""

    name: str
    content: bytes
    pasted: bool = False

    def open(self) -> io.BytesIO:
        file = io.BytesIO(self.content)
        file.name = self.name
        return file


class Receiver:
    """Puts an upload together. It comes in chunks, so no websocket limit is ever met."""

    def __init__(self) -> None:
        self._received = bytearray()

    def add(
        self, name: str, size: int, offset: int, chunk: bytes, pasted: bool = False
    ) -> Upload | None:
        """The upload, once its last chunk is in."""
        if offset == 0:
            self._received = bytearray()
        if max(size, offset + len(chunk)) > UPLOAD_BYTES:
            raise ValueError(
                f"{name} is {size / MEGABYTE:,.1f} MB, and the limit for an upload is "
                f"{UPLOAD_BYTES // MEGABYTE} MB. Upload a part of it, or read it in Python."
            )
        if offset != len(self._received):
            raise ValueError(f"Part of {name} was lost on the way. Upload it again.")
        self._received += chunk
        if len(self._received) < size:
            return None
        content, self._received = bytes(self._received), bytearray()
        return Upload(name, content, pasted)


@dataclass
class Inputs:
    """The user's own material, and what reading it has shown so far.

    ``options`` and ``preview`` are filled in while the data are read, so that the column
    pickers work even when the read then fails. ``options`` holds what a control offers now:
    a list of columns, or for a `Choice` some of its values, each with its label. A control
    with nothing to offer is hidden.

    ``draft`` is the model that the grid of matrices shows. The session sets it if it is the
    source, and a run that makes a model in another way may set it too.
    """

    data: Any = None
    model: Any = None
    model_file: str = ""
    extra: dict[str, Callable[..., Any]] = field(default_factory=dict)
    options: dict[str, list[str] | dict[str, str]] = field(default_factory=dict)
    preview: str = ""
    draft: Draft | None = None
    _reads: dict[Callable[..., Any], tuple[Any, ...]] = field(default_factory=dict)

    def read(self, reader: Callable[..., Any], **options: Any) -> Any:
        """``reader`` on the upload, remembered until the upload or the options change."""
        if self._reads.get(reader, ())[:2] != (self.data, options):
            self._reads.pop(reader, None)
            self._reads[reader] = (self.data, options, reader(self.data.open(), **options))
        return self._reads[reader][2]

    @property
    def data_file(self) -> str:
        return self.data.name if isinstance(self.data, Upload) else ""

    def data_code(self) -> str:
        """The code for a reader's first argument: the file's name, or the pasted text itself."""
        if not self.data.pasted:
            return repr(self.data.name)
        return f"io.BytesIO({self.data.content.decode()!r}.encode())"

    def model_code(self) -> str:
        """The code that loads the uploaded model."""
        return f"workbench.load({self.model_file!r})"

    def own_data(self) -> Any:
        if self.data is None:
            raise ValueError(
                "This run is on your own data, which a link cannot carry. Choose the file, or "
                "paste the data."
            )
        return self.data

    def own_model(self) -> tuple[Any, str]:
        """The user's model, and the line of code that gives it the name ``source``."""
        if self.draft is not None:
            return self.draft.model(), f"source = {self.draft.code()}"
        if self.model is None:
            raise ValueError("This run draws from a saved model. Choose its .npz file.")
        if self.model_file:
            return self.model, f"source = {self.model_code()}"
        return self.model, "# `source` is the object that you gave to the lab."


def check_memory(needed: int, remedy: str) -> None:
    if needed > LAB_BYTES:
        raise ValueError(
            f"These settings would need about {needed / MEGABYTE:,.0f} MB, and a lab may use "
            f"{LAB_BYTES // MEGABYTE} MB. {remedy}"
        )
