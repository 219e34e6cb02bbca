"""When EM stops. A fit and the search for N_x follow this one rule."""

from collections.abc import Sequence


def stop_reason(
    estimates: Sequence[float], *, max_iter: int, least_gain: float, window: int
) -> str | None:
    """ "converged", "max_iter", or None to go on.

    ``estimates`` holds the log-likelihood of the start and of each iteration since. EM has
    converged when it gains less than ``least_gain`` nats an iteration, over the last ``window``.
    """
    recent = estimates[-window - 1 :]
    if len(recent) > window and max(recent) - min(recent) < window * least_gain:
        return "converged"
    return "max_iter" if len(estimates) > max_iter else None
