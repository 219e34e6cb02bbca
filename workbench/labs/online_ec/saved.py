"""How a saved online learner is taken up again."""

from typing import Any

from workbench import oom
from workbench.labs.kit.controls import Settings

# The controls that describe a learner, under the names of its attributes.
OPTIONS = ("m", "d", "forgetting", "gamma", "refresh")


def settings_of(model: Any) -> Settings:
    """The values that the controls take when ``model`` is uploaded."""
    return {key: getattr(model, key) for key in OPTIONS} if isinstance(model, oom.OnlineEC) else {}


def stopped_in(learner: oom.OnlineEC, stream: list[Any]) -> bool:
    """Whether the learner was reading this stream: its last window is where its count puts it."""
    seen, event = learner.seen, learner._event()
    window = stream[max(seen - 2 * learner.d - 1, 0) : seen]
    if seen > len(stream):
        return False
    if event is None:
        return seen <= 2 * learner.d or None in window
    return window == [*event.past, event.symbol, *event.next_future]
