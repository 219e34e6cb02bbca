"""The Python face of every lab."""

from typing import Any, ClassVar

from ipywidgets import DOMWidget

from workbench._common.checks import whole_number
from workbench.labs.kit.blueprint import Blueprint
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.page import Page
from workbench.labs.kit.session import Session


class Lab:
    """A lab, shown when it is the last line of a cell.

    Parameters
    ----------
    source : str or generator, optional
        One of the lab's own sources by name, or your model or generator to draw data from.
    data : optional
        Your data, in any form that the matching ``fit`` takes.
    **settings
        Starting values of the controls, under the names that a share link uses.
    """

    _blueprint: ClassVar[Blueprint]

    def __init__(
        self, *, source: Any = None, data: Any = None, extra: Any = None, **settings: Any
    ) -> None:
        blueprint = self._blueprint if extra is None else self._blueprint.extended(extra)
        inputs = Inputs(data=data, extra=dict(extra or {}))
        if source is not None and data is not None:
            raise ValueError("Give a lab either source= or data=, not both.")
        if data is not None:
            settings["source"] = "own"
        elif isinstance(source, str):
            settings["source"] = source
        elif source is not None:
            if not hasattr(source, "sample"):
                raise ValueError("source= must be a name, a model or a generator. Use data=.")
            inputs.model, settings["source"] = source, "model"
        self._session = Session(blueprint, settings, inputs)
        self._session.restart()
        self._page = Page(self._session)

    @property
    def result(self) -> Any:
        """What the lab has learned so far."""
        with self._page.player.lock:
            assert self._session.last_run is not None
            return self._session.last_run.result

    @property
    def settings(self) -> dict[str, Any]:
        """The present values of the controls."""
        return dict(self._session.settings)

    @property
    def widget(self) -> DOMWidget:
        """The lab as a widget, to place in an ipywidgets layout."""
        return self._page.widget

    def step(self, times: int = 1) -> None:
        """Press Step so many times, and wait for the work to end."""
        with self._page.player.lock:
            self._page.player.stop()
            for _ in range(whole_number("times", times, 0)):
                for _slice in self._session.run.step():
                    pass
        self._page.refresh()

    def pin(self) -> None:
        """Keep this run's curves on show, to compare with the next."""
        with self._page.player.lock:
            self._session.pin_run()
        self._page.refresh()

    def change(self, **settings: Any) -> None:
        """Move controls. Unless they only change the view, the run starts again."""
        with self._page.player.lock:
            self._page.player.stop()
            self._session.change(self._session.blueprint.parse(settings))
        self._page.refresh()

    def code(self) -> str:
        """The script behind Show code."""
        with self._page.player.lock:
            return self._session.run.code()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle, metadata = self.widget._repr_mimebundle_(**options)
        return bundle | {"text/plain": f"<{self._blueprint.title} lab>"}, metadata
