"""One run of the Tracking lab: which model reads which rows, and what it says of them."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench import lds
from workbench.labs.feeds.series_feed import SeriesFeed
from workbench.labs.feeds.series_run import FeedRun, naming_the_control
from workbench.labs.kit.blueprint import Content, Job
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs, check_memory
from workbench.labs.kit.markup import call, script
from workbench.labs.tracking import sources
from workbench.labs.tracking.follower import Follower
from workbench.labs.tracking.views import Views

MODELS = {"true": "The true one", "own": "Your own", "learned": "Learned online"}
# The controls that describe a learner, under the names of its attributes.
_LEARNER = ("n_x", "k_lim", "forgetting")
# The rows read before the first frame. A new learner needs more, for a scale and a few lags.
_FILTER_OPENS, _LEARNER_OPENS = 3, 10


class TrackingRun(FeedRun):
    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        self._given = inputs.model
        super().__init__(settings, inputs, settings["model"] == "own")
        self.unused -= {"n_x"}
        if settings["dropouts"]:
            self._feed = sources.with_dropouts(self._feed)
        feed = self._feed
        with naming_the_control():
            feed.series()
        y = feed.frames[0].to_numpy(float)
        u = feed.inputs[0].to_numpy(float)[: len(y)] if feed.inputs else None
        signal = sources.signal(settings, feed.truth, u) if feed.truth else None
        model = self._chosen(inputs)
        self._learning = isinstance(model, lds.OnlineLDS)
        if self._learning and u is not None:
            self.notices.append("The online learner takes no inputs, so it leaves them out.")
        start = self._resumed(model, y) if isinstance(model, lds.OnlineLDS) else 0
        self._follower = Follower(
            model, y, None if self._learning else u, start, feed.frames[0].index
        )
        fresh = isinstance(model, lds.OnlineLDS) and not model.seen
        list(self._follower.read(_LEARNER_OPENS if fresh else _FILTER_OPENS))
        self._views = Views(self._follower, feed, signal, settings["source"] == "target")
        inputs.options["channel"] = feed.names if feed.n_y > 1 else []
        upward = {"": "Another channel"} | {name: name for name in feed.names}
        inputs.options["other"] = upward if feed.n_y > 2 else {}

    def _open(self, settings: Settings, inputs: Inputs) -> SeriesFeed:
        if inputs.model is not None and not self._file:
            self._file, self._load = "your model", "model"
        return sources.open_feed(settings, inputs)

    def _adopt(self, model: Any) -> None:
        super()._adopt(model.model if isinstance(model, lds.OnlineLDS) else model)

    def mismatch(self, model: Any) -> str:
        return super().mismatch(model.model if isinstance(model, lds.OnlineLDS) else model)

    def _chosen(self, inputs: Inputs) -> lds.LDS | lds.OnlineLDS:
        """The model that is asked for, or else the first that there is. It sets ``_making``."""
        settings, truth = self.settings, self._feed.truth
        offered = {"true": MODELS["true"]} if truth else {}
        if sources.switch(settings):
            offered["true"] = "The true one before the switch"
        offered["learned"] = MODELS["learned"]
        if self._saved or self.suits(self._given):
            offered["own"] = f"Your own: {self._file}" if inputs.model_file else MODELS["own"]
        elif settings["model"] == "own" and not inputs.model_file:
            why = "Choose its .npz file." if self._given is None else self.mismatch(self._given)
            self.notices.append(f"Your own model is not in use. {why}")
        inputs.options["model"] = offered
        kind = settings["model"] if settings["model"] in offered else next(iter(offered))
        if kind == "learned":
            options, n_y = {key: settings[key] for key in (*_LEARNER, "seed")}, self._feed.n_y
            # Back keeps about 50 copies of the lagged products.
            check_memory(500 * settings["k_lim"] * (n_y + 1) ** 2, "Lower k_lim.")
            self._making = [f"result = {call('lds.OnlineLDS', str(n_y), **options)}"]
            self.unused.add("trust")
            learner = lds.OnlineLDS(n_y, **options)
            learner._adopt(tuple(self._feed.frames[0].columns))
            return learner
        self.unused |= {*_LEARNER}
        model = truth if kind == "true" else self._given
        line = f"model = {'source' if kind == 'true' else self._load}"
        self._making = [
            "# `model` is the object that you gave to the lab." if line == "model = model" else line
        ]
        if isinstance(model, lds.OnlineLDS):
            self._making.append("result = model")
            self.unused.add("trust")
            return model
        assert isinstance(model, lds.LDS)
        if (factor := settings["trust"]) != 1:
            model = replace(model, R=factor**2 * model.R)
            self._making.append(f"model = dataclasses.replace(model, R={factor}**2 * model.R)")
        self._making.append("result = model.tracker()")
        return model

    def _resumed(self, learner: lds.OnlineLDS, y: np.ndarray) -> int:
        """The row at which a saved learner goes on: where it stopped, if that was in ``y``."""
        if not learner.seen:
            return 0
        here = learner.seen < len(y) and learner._stopped_after(y[: learner.seen])
        how = "from where it stopped in these data" if here else "from these data's first row"
        self.notices.append(
            f"The learner in {self._file} has read {learner.seen:,} rows, and goes on {how}. It "
            f"has N_x = {learner.n_x}, k_lim = {learner.k_lim} and β = {learner.forgetting:g}."
        )
        return learner.seen if here else 0

    @property
    def finished(self) -> bool:
        return self._follower.t == len(self._follower.y)

    @property
    def result(self) -> Any:
        return deepcopy(self._follower.reader)

    @property
    def model(self) -> Any:
        return self._follower.reader if self._learning else self._follower.model

    def step(self) -> Job:
        return self._follower.read(1)

    def play(self) -> Job:
        while not self.finished:
            yield from self._follower.read(self.settings["speed"])
            yield 0.0

    def act(self, action: str) -> Job:
        follower = self._follower
        if action == "back":
            return follower.go_to(follower.t - 2)
        if action.startswith("row "):
            return follower.go_to(int(action.removeprefix("row ")))
        return follower.read(len(follower.y) if action == "end" else int(action))

    def status(self) -> str:
        return self._views.sentence(self.settings)

    def draw(self) -> Mapping[str, Content]:
        return self._views.draw(self.settings)

    def captions(self) -> Mapping[str, Mapping[str, Any]]:
        return self._views.captions(self.settings)

    def tables(self) -> dict[str, pd.DataFrame]:
        return self._views.tables()

    def code(self) -> str:
        follower = self._follower
        rows = f"[{follower.start or ''}:{follower.t}]"
        if self._learning:
            reading = [f"run = result.extend(data[0].iloc{rows})"]
        else:
            each = f"data[0].to_numpy(float){rows}"
            if follower.model.season:
                each = f"(row for _, row in data[0].iloc{rows}.iterrows())"
            reading = [f"for row in {each}:", "    step = result.update(row)"]
            if follower.u is not None:
                reading = [
                    f"for row, u in zip({each}, inputs[0].to_numpy(float)):",
                    "    step = result.update(row, inputs=u)",
                ]
        return script("lds", *self._feed.code, *self._making, *reading, "print(result)")
