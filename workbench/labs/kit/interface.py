"""The Python face of every lab."""

from collections.abc import Callable, Sequence
from inspect import cleandoc
from typing import TYPE_CHECKING, Any, ClassVar, Self

from IPython.display import display
from ipywidgets import DOMWidget

from workbench._common.checks import whole_number
from workbench.labs.kit.assets import rerun_note
from workbench.labs.kit.blueprint import Blueprint, Move
from workbench.labs.kit.exports import panel_figure
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.page import Page
from workbench.labs.kit.recorder import record
from workbench.labs.kit.recording import Recording
from workbench.labs.kit.session import Session

if TYPE_CHECKING:
    import plotly.graph_objects as go

_PARAMETERS = """Parameters
----------
source : str, model or generator, optional
    One of the lab's own sources by name, or your model or generator to draw data from.
data : optional
    Your data, in any form that the matching ``fit`` takes.
extra : dict of str to function, optional
    {}
**settings
    Starting values of the controls, listed below. A link uses the same names.

"""


class Lab:
    """A lab, shown when it is the last line of a cell."""

    _blueprint: ClassVar[Blueprint]

    def __init_subclass__(cls) -> None:
        """Add the parameters and the blueprint's settings to the docstring, for ``RaceLab?``."""
        text, heading, examples = cleandoc(cls.__doc__ or "").partition("Examples\n---")
        own = cls._blueprint.extra and f"Your own methods, by name. {cls._blueprint.extra}"
        usual = "" if "Parameters\n---" in text else _PARAMETERS.format(own or "Not for this lab.")
        settings = "".join(control.help() for control in cls._blueprint.controls)
        sections = f"{usual}Other Parameters\n----------------\n{settings}\n{heading}{examples}"
        cls.__doc__ = f"{text.rstrip()}\n\n{sections}"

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
        elif source is not None and blueprint.makes_models:
            settings["matrices"] = source
        elif source is not None:
            if not hasattr(source, "sample"):
                raise ValueError("source= must be a name, a model or a generator. Use data=.")
            inputs.model, settings["source"] = source, "model"
        self._session = Session(blueprint, settings, inputs)
        self._session.restart()
        self._page = Page(self._session)
        self._page.observers.lab = self

    @property
    def result(self) -> Any:
        """What the lab has learned so far. Later steps leave it as it is.

        Returns
        -------
        object
            Each lab's docstring names its type.
        """
        with self._page.player.lock:
            assert self._session.last_run is not None
            return self._session.last_run.result

    @property
    def settings(self) -> dict[str, Any]:
        """The present values of the controls.

        Returns
        -------
        dict
            A copy, under the names that `change` takes.
        """
        return dict(self._session.settings)

    @property
    def widget(self) -> DOMWidget:
        """The lab as a widget.

        Returns
        -------
        ipywidgets.DOMWidget
            To place in an ipywidgets layout.
        """
        return self._page.widget

    def step(self, times: int = 1) -> None:
        """Press Step, and wait for the work to end.

        Parameters
        ----------
        times : int
            How many times to press it.
        """
        with self._page.player.lock:
            self._page.player.stop()
            for _ in range(whole_number("times", times, 0)):
                list(self._session.run.step())
                self._page.changed()

    def pin(self) -> None:
        """Keep this run's curves on show, to compare with the next."""
        with self._page.player.lock:
            self._session.pin_run()
            self._page.changed()

    def change(self, **settings: Any) -> None:
        """Move controls. Unless they only change the view, the run starts again.

        Parameters
        ----------
        **settings
            New values, under the names that the lab's docstring lists.

        Raises
        ------
        ValueError
            If the settings cannot work. The lab then stays as it was.
        """
        with self._page.player.lock:
            self._session.change_or_keep(self._session.blueprint.parse(settings))
            self._page.changed()

    def observe(self, callback: Callable[[Self], object]) -> None:
        """Call a function after each change or step, whether from the page or from Python.

        During Play it is called once a frame, on the lab's own thread, and the lab waits for it.
        After a step made on the page, the page shows what it printed.
        If it raises, the error is logged and shown on the page, and the lab goes on.

        Parameters
        ----------
        callback : callable
            Takes the lab. It may read ``result`` and ``settings``. Changes that it makes itself
            are not reported.

        Examples
        --------
        >>> from workbench.labs import OnlineECLab
        >>> lab = OnlineECLab()
        >>> lab.observe(lambda lab: print(lab.result.seen))
        >>> lab.step(2)
        6
        7
        """
        if not callable(callback):
            raise ValueError(f"observe takes a function of the lab, not {callback!r}.")
        self.unobserve(callback)
        self._page.observers.callbacks.append(callback)

    def unobserve(self, callback: Callable[[Self], object]) -> None:
        """Stop calling a function.

        Parameters
        ----------
        callback : callable
            A function that was given to `observe`.
        """
        if callback in self._page.observers.callbacks:
            self._page.observers.callbacks.remove(callback)

    def record(
        self,
        steps: int | None = None,
        *,
        script: Sequence[Move] | None = None,
        panels: Sequence[str] | None = None,
        seconds: float | None = None,
    ) -> Recording:
        """Record a run with the present settings, from its start. The lab stays as it is.

        Parameters
        ----------
        steps : int, optional
            How many times to press Step. By default Play is pressed.
        script : list, optional
            What to do in place of that, in order. An item is a number of Steps, a button or a
            preset by its name on the page, a panel's key for its button, or a dict of settings.
        panels : list of str, optional
            The panels to keep, by key or title. The others are left out of the file. The status
            line stays, and it can quote the data.
        seconds : float, optional
            Pause each Play after this long. By default it runs to its end, and the race for 6 s.

        Returns
        -------
        Recording
            It shows in a notebook, and its ``save`` writes one HTML file.

        Examples
        --------
        >>> from workbench.labs import OnlineECLab
        >>> lab = OnlineECLab(source="switching")
        >>> lab.record(steps=20).frames
        21
        >>> both = lab.record(script=["+100", "Pin run", {"forgetting": 0.99}, "+100"])
        """
        if steps is not None and script is not None:
            raise ValueError("Give record either steps= or script=, not both.")
        if steps is not None:
            script = [whole_number("steps", steps, 0)]
        with self._page.player.lock:
            session = self._session.afresh()
        return record(session, script, panels=panels, seconds=seconds)

    def figure(self, panel: str) -> "go.Figure":
        """A panel as it is now, for print: with its title and legend, in black on white.

        Parameters
        ----------
        panel : str
            Its title on the page, or its key.

        Returns
        -------
        plotly.graph_objects.Figure
            With the extra ``pdf`` installed, its ``write_image`` saves a PDF, SVG or PNG file.

        Examples
        --------
        >>> from workbench.labs import OnlineECLab
        >>> OnlineECLab().figure("accuracy").layout.title.text
        'Predictive accuracy'
        """
        with self._page.player.lock:
            return panel_figure(self._session, panel)

    def code(self) -> str:
        """The script behind Show code.

        Returns
        -------
        str
            Python on the public API that reaches the lab's present state.
        """
        with self._page.player.lock:
            return self._session.run.code()

    def _ipython_display_(self) -> None:
        bundle, metadata = self._repr_mimebundle_()
        display(bundle, metadata=metadata, raw=True)
        display({"text/html": rerun_note()}, raw=True)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle, metadata = self.widget._repr_mimebundle_(**options)
        return bundle | {"text/plain": f"<{self._blueprint.title} lab>"}, metadata
