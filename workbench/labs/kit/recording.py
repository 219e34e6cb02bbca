"""A run that plays without Python."""

import json
import os
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from workbench._common.limits import MEGABYTE
from workbench.data.atomic import write_atomically
from workbench.labs.kit import embedding, frames
from workbench.labs.kit.blueprint import Blueprint
from workbench.labs.kit.reel import Still, thinned

# With plotly and the labs' scripts, the file then stays under 5 MB.
DATA_BYTES = int(2.8 * MEGABYTE)


class Recording:
    """A lab's run, as a page that needs no Python and no network. `lab.record` makes it.

    It holds the settings, and the data that its figures show. It plays when it is the last line
    of a cell. ``len`` gives its number of frames: a long run is thinned, to keep the file small.

    Attributes
    ----------
    query : str
        The settings at its start, as the part of a link after "?".
    """

    def __init__(
        self,
        blueprint: Blueprint,
        takes: Sequence[Sequence[Still]],
        panels: Sequence[str] | None,
        limit: int,
    ) -> None:
        self._title = blueprint.title
        self.query: str = json.loads(takes[0][0].state["query"])
        page: dict[str, Any] = frames.describe(blueprint) | {"chosen": panels}
        if panels:
            page["panels"] = [each for each in page["panels"] if each["key"] in panels]
        while True:
            self._packed = embedding.pack({"blueprint": page, **_numbered(takes)})
            self._length, share = len(takes[0]), 0.95 * limit / len(self._packed)
            if len(self._packed) <= limit or max(map(len, takes)) <= 2:
                return
            takes = [thinned(take, max(int(share * len(take)), 2)) for take in takes]

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return f"<Recording of the {self._title} lab, {len(self)} frames>"

    def html(self) -> str:
        """The whole page.

        Returns
        -------
        str
        """
        return embedding.page(self._title, self._packed)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page as one file.

        Parameters
        ----------
        path : str or Path
            Its name, such as ``"demo.html"``. A file of that name is replaced.
        """
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"A recording is a web page. End its name with .html, not {path!s}.")
        write_atomically(Path(path), self.html().encode())

    def _repr_html_(self) -> str:
        title = escape(f"A recording of the {self._title} lab")
        look = "width:100%;height:640px;border:0"
        return f'<iframe title="{title}" style="{look}" srcdoc="{escape(self.html())}"></iframe>'

    def embed(self) -> str:
        """An element for a page that has the script of ``kit.embedding``. :meta private:"""
        return embedding.inline(self._packed)

    def sidecar(self) -> str:
        """The file that such an element's ``data-src`` names. :meta private:"""
        return embedding.sidecar(self._packed)


def _numbered(takes: Sequence[Sequence[Still]]) -> dict[str, Any]:
    """Each text once, and the stills by the numbers of theirs.

    A curve's versions are put side by side, where gzip sees how alike they are.
    """
    by_place: dict[tuple[str, int], list[str]] = {}
    for still in (still for take in takes for still in take):
        for place, text in still.texts():
            by_place.setdefault(place, []).append(text)
    texts = dict.fromkeys(text for versions in by_place.values() for text in versions)
    number = {text: i for i, text in enumerate(texts)}

    def numbers(drawn: frames.Drawn) -> list[int] | int | None:
        if isinstance(drawn, list):
            return [number[text] for text in drawn]
        return None if drawn is None else number[drawn]

    def entry(still: Still) -> dict[str, Any]:
        return {
            "panels": {key: numbers(drawn) for key, drawn in still.panels.items()},
            "state": {name: number[text] for name, text in still.state.items()},
            "hold": still.hold,
        }

    return {"texts": list(texts), "takes": [list(map(entry, take)) for take in takes]}
