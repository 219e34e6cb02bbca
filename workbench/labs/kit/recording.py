"""A run that plays without Python."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from workbench._common.limits import MEGABYTE
from workbench.data.atomic import write_atomically
from workbench.labs.kit import embedding
from workbench.labs.kit.blueprint import Blueprint
from workbench.labs.kit.frames import Drawn, describe
from workbench.labs.kit.reel import Still, thinned

# With plotly and the labs' scripts, the file then stays under 5 MB.
DATA_BYTES = int(2.8 * MEGABYTE)


@dataclass(frozen=True, repr=False)
class Recording:
    """A lab's run, as a page that needs no Python and no network. A lab's ``record`` makes it.

    It holds the settings, and the data that its figures show. It plays when it is the last line
    of a cell.

    Attributes
    ----------
    title : str
        The lab's.
    query : str
        The settings at its start, as the part of a link after "?".
    frames : int
        How many it has. A long run is thinned, to keep the file small.
    """

    title: str
    query: str
    frames: int
    _packed: str

    def __repr__(self) -> str:
        return f"<Recording of the {self.title} lab, {self.frames} frames>"

    def html(self) -> str:
        """The whole page.

        Returns
        -------
        str
        """
        return embedding.page(self.title, self._packed)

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
        title = escape(f"A recording of the {self.title} lab")
        look = "width:100%;height:640px;border:0"
        return f'<iframe title="{title}" style="{look}" srcdoc="{escape(self.html())}"></iframe>'

    def embed(self) -> str:
        """The recording for a page of the site or an exported notebook, which has the player.

        Returns
        -------
        str
            An HTML element that holds the data.
        """
        return embedding.inline(self._packed)

    def sidecar(self) -> str:
        """The same data, for such a page to load when it needs them.

        Returns
        -------
        str
            The script that an element's ``data-src`` names.
        """
        return embedding.sidecar(self._packed)


def assemble(
    blueprint: Blueprint, takes: Sequence[Sequence[Still]], panels: Sequence[str] | None, limit: int
) -> Recording:
    """The takes, thinned until they fit in ``limit`` bytes or only their ends are left."""
    page: dict[str, Any] = describe(blueprint) | {"chosen": panels}
    if panels:
        drawn = {key for take in takes for still in take for key in panels if still.panels[key]}
        for key in set(panels) - drawn:
            raise ValueError(f"This run never shows the panel {key!r}.")
        page["panels"] = [each for each in page["panels"] if each["key"] in panels]
    while True:
        packed = embedding.pack({"blueprint": page, **_numbered(takes)})
        if len(packed) <= limit or max(map(len, takes)) <= 2:
            query = json.loads(takes[0][0].state["query"])
            return Recording(blueprint.title, query, len(takes[0]), packed)
        share = 0.95 * limit / len(packed)
        takes = [thinned(take, max(int(share * len(take)), 2)) for take in takes]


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

    def numbers(drawn: Drawn) -> list[int] | int | None:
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
