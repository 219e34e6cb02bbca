"""The ticked methods and the baseline chain, which take turns at their searches."""

from collections.abc import Mapping
from typing import Any

from workbench import oom
from workbench._common.limits import LAB_BYTES
from workbench.labs.feeds.symbol_feed import SymbolFeed
from workbench.labs.kit.blueprint import Job
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import check_memory
from workbench.labs.sequences.method_search import MethodSearch, for_the_page
from workbench.oom.arguments import working_bytes
from workbench.oom.selection.strategies import BASELINE_ORDERS, BASELINE_SMOOTHING

_OPENING_CANDIDATES = 3


class SearchesInTurn:
    """One method works at a time. There are no searches until `begin`."""

    latest: MethodSearch
    frequencies: oom.Candidate
    """The model that knows only how often each symbol occurs."""

    def __init__(
        self, feed: SymbolFeed, settings: Settings, extra: Mapping[str, Any], ends: bool
    ) -> None:
        self._feed, self._settings, self._extra, self._ends = feed, settings, extra, ends
        self.searches: list[MethodSearch] = []
        self.baseline: list[MethodSearch] = []

    def begin(self) -> None:
        """Set up the searches, and try a few candidates so that there is a model to show."""
        feed, settings, extra = self._feed, self._settings, self._extra
        size = sum(map(len, feed.sequences)), len(feed.alphabet)
        # Searching long words of one length as well would take minutes, and too much memory.
        words = "any" if settings["d"] == "auto" else "fixed"
        needs = [
            working_bytes(*size, settings["m"], settings["d"], extra.get(name, name), words)
            for name in settings["methods"]
        ]
        remedy = "Choose fewer “Methods”, a smaller “Dimension” or “Word length”, or less data."
        check_memory(_together(needs), remedy)
        shared: dict[str, Any] = {"alphabet": feed.alphabet} if feed.generator else {}
        shared |= {"seed": settings["seed"]} | ({"ends": True} if self._ends else {})
        orders = [
            d
            for d in BASELINE_ORDERS
            if _together([*needs, working_bytes(*size, 1, d, "markov")]) <= LAB_BYTES
        ]
        searches, baseline = [], []
        try:
            for name in settings["methods"]:
                options = {"m": settings["m"], "d": settings["d"]} | shared
                options |= {} if name in extra else {"words": words}
                options |= {"minimizer": settings["minimizer"]} if name in ("auto", "ec") else {}
                searches.append(MethodSearch(feed.sequences, name, extra.get(name), options))
            if orders and "markov" not in settings["methods"]:
                options = {"d": orders, "smoothing": BASELINE_SMOOTHING} | shared
                baseline.append(MethodSearch(feed.sequences, "markov", None, options))
            chain = oom.iterate(feed.sequences, method="markov", d=0, smoothing=1.0, **shared)
            self.frequencies = next(chain)
            for search in searches:
                while not search.finished and len(search.rows) < _OPENING_CANDIDATES:
                    list(search.advance())
                if search.rows:
                    self.searches, self.baseline, self.latest = searches, baseline, search
                    return
            raise ValueError(searches[0].failure)
        except ValueError as error:
            raise ValueError(self._cut_short() + for_the_page(str(error))) from error

    def _cut_short(self) -> str:
        """A sentence if a setting has cut the user's file into pieces too short to learn from."""
        longest = max(map(len, self._feed.sequences))
        if self._settings["source"] == "own" and longest < 3:
            for key, name in ("group", "Split by"), ("lines", "One sequence a line"):
                if self._settings[key]:
                    return f"“{name}” leaves no sequence longer than {longest}. Change it. "
        return ""

    @property
    def started(self) -> list[MethodSearch]:
        return [search for search in self.searches if search.rows]

    @property
    def with_results(self) -> list[MethodSearch]:
        """The started searches, and the baseline if it has a candidate."""
        return [search for search in self.searches + self.baseline if search.rows]

    @property
    def pending(self) -> bool:
        return bool(self.searches) and self.latest.pending

    @property
    def finished(self) -> bool:
        return bool(self.searches) and not _waiting(self.searches + self.baseline)

    def step(self) -> Job:
        """One candidate. The methods take turns, in an order that does not depend on the clock."""
        searches, latest = self.searches, self.latest
        turn = searches.index(latest) + 1 if latest in searches else 0
        if waiting := _waiting(searches[turn:] + searches[:turn] + self.baseline):
            self.latest = latest if latest.pending else waiting[0]
            yield from self.latest.advance()

    def play(self) -> Job:
        """Every candidate. The next turn goes to the method that has used the least time."""
        while waiting := _waiting(self.searches + self.baseline):
            self.latest = min(waiting, key=lambda search: (not search.pending, search.seconds))
            yield from self.latest.advance()
            yield None


def _waiting(searches: list[MethodSearch]) -> list[MethodSearch]:
    return [search for search in searches if not search.finished]


def _together(needs: list[int]) -> int:
    """One method works at a time. The others hold only their counts and their best model."""
    return max(needs) + (sum(needs) - max(needs)) // 8
