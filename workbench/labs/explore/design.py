"""What the settings ask for: the axes, the fixed values, and the order in which the runs go."""

from dataclasses import replace
from itertools import product
from typing import Any

from workbench.experiments.samples import most_training
from workbench.experiments.sweeps import Row
from workbench.labs.explore import source as sources
from workbench.labs.explore.learners import LEARNERS, METHODS
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs
from workbench.plots.panels.map_panels import Axis

# Each setting that can be varied: its symbol, and its name.
VARIED = {
    "m": ("m", "Dimension"),
    "d": ("d", "Word length"),
    "length": ("", "Symbols to learn from"),
    "method": ("", "Method"),
    "forgetting": ("β", "Forgetting factor"),
    "gamma": ("γ", "Threshold"),
    "period": ("", "Steps between switches"),
    "n_x": ("N_x", "States"),
    "k_lim": ("k_lim", "Longest lag"),
    "T": ("T", "Rows to learn from"),
    "radius": ("ρ", "Persistence"),
    "iterations": ("", "Iterations"),
}
_SHORT = {"length": "length", "method": "method", "period": "period", "iterations": "iterations"}
# The settings and the measures that only some sources have.
_NEEDS = {
    "period": ("switching",),
    "radius": ("oscillators", "random", "switching"),
    "recovery": ("switching",),
    "loss": sources.GENERATED,
}


def title(key: str) -> str:
    return " ".join(filter(None, reversed(VARIED[key])))


class Design:
    """A choice that does not suit the learner gives way to its usual one, which the page shows."""

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        self.learner = learner = LEARNERS[settings["learner"]]
        offered = sources.offered(learner.of_symbols)
        offered.setdefault(learner.source, "Oscillators that switch")
        self.source_name = _offer(inputs, "source", settings["source"], learner.source, offered)
        chosen = {**settings, "source": self.source_name}
        self.source = sources.open_source(learner.of_symbols, chosen, inputs)
        self.notes = list(self.source.notes)
        if self.source.has_gaps and learner.with_gaps:
            self.learner = learner = replace(learner, **learner.with_gaps)
            self.notes.append("The data have gaps, so there is no steady state: EM runs alone.")
        keys = list(filter(self._suits_source, learner.settings))
        self.measures = [each for each in learner.measures if self._suits_source(each.column)]
        x = _offer(inputs, "x", settings["x"], keys[0], {key: title(key) for key in keys})
        others = {key: title(key) for key in keys if key != x}
        y = _offer(inputs, "y", settings["y"], next(iter(others)), others | {"none": "Nothing"})
        inputs.options["measure"] = {str(each.column): each.name for each in self.measures}
        values = {key: settings[key] for key in keys}
        lists = {key: list(settings[f"{key}_values"]) for key in (x, y) if key != "none"}
        if methods := {name: METHODS[name] for name in learner.methods}:
            values["method"] = _offer(
                inputs, "method", values["method"], learner.methods[0], methods
            )
            inputs.options["method_values"] = methods
        if "method" in lists:
            lists["method"] = [name for name in methods if name in lists["method"]] or list(methods)

        self.grid: dict[str, list[Any]] = lists
        self.fixed: Row = {key: value for key, value in values.items() if key not in lists}
        self.overlap = 0.0
        if (total := self.source.total) is not None:
            self._fit_into(most := most_training(total))
            self.overlap = (total - most) / most
        self.axes = [self._axis(key) for key in lists]
        self.seeds = range(settings["seed"], settings["seed"] + settings["seeds"])
        # As `sweep` numbers them.
        self.runs: list[Row] = [
            dict(zip([*lists, "seed"], each, strict=True))
            for each in product(*lists.values(), self.seeds)
        ]
        self.order = sorted(range(len(self.runs)), key=self._turn)
        self.coarse = sum(self._turn(i)[:2] == (self.seeds[0], False) for i in self.order)

    def seconds(self, number: int) -> float:
        """A rough guess at the time of one run."""
        return self.learner.seconds(self.fixed | self.runs[number], self.source.size)

    def left_behind(self, cell: Row) -> Row:
        """The settings of a cell that its own lab cannot take, by their names on the page."""
        # Every lab runs the cell's method, and reads real data to their end.
        carried = {*self.learner.opens(cell), "method"}
        carried -= set() if self.source.total is None else {"length", "T"}
        return {VARIED[key][1]: value for key, value in cell.items() if key not in carried}

    def _suits_source(self, key: Any) -> bool:
        return self.source_name in _NEEDS.get(key, sources.SOURCES)

    def _fit_into(self, most: int) -> None:
        """Ask no more of real data than they have."""
        key = "length" if self.learner.of_symbols else "T"
        asked = self.grid.get(key) or [self.fixed[key]]
        if max(asked) > most:
            self.notes.append(f"These data leave {most:,} to learn from, so {key}= stops there.")
            if key in self.grid:
                self.grid[key] = sorted({min(value, most) for value in asked})
            else:
                self.fixed[key] = most

    def _axis(self, key: str) -> Axis:
        values = self.grid[key]
        labels = [METHODS[value] if key == "method" else f"{value:,g}" for value in values]
        return Axis(key, VARIED[key][0] or _SHORT[key], values, labels)

    def _turn(self, number: int) -> tuple[int, bool, float]:
        """Seed by seed; within one, first every other value and the last; the quickest first."""
        run = self.runs[number]
        is_fine = any(
            values.index(run[key]) % 2 and run[key] != values[-1]
            for key, values in self.grid.items()
        )
        return run["seed"], is_fine, self.seconds(number)


def _offer(inputs: Inputs, key: str, value: str, usual: str, options: dict[str, str]) -> str:
    """``value`` if it is among the options, else ``usual``, which the page lists first."""
    inputs.options[key] = {usual: options[usual]} | options
    return value if value in options else usual
