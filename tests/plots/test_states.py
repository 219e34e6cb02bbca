"""The state diagram, and learned states over true ones."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from workbench import lds, oom, plots


def tips(model):
    return {text for trace in plots.diagram(model).data for text in trace.hovertext or ()}


def points(figure, prefix):
    return np.vstack([np.c_[t.x, t.y] for t in figure.data if t.name.startswith(prefix)])


def test_a_diagram_has_an_arrow_for_each_move():
    assert tips(oom.golden_mean(0.3)) == {"s₀ → s₀, 1: 0.7", "s₀ → s₁, 0: 0.3", "s₁ → s₀, 1: 1"}
    assert f"s₁ → s₂, 1: −{np.sin(1) / 2:.3f}" in tips(oom.probability_clock())
    assert tips(oom.HMM([[1]], [[0.2, 0.8]], [1], alphabet="ab")) == {
        "s₀ → s₀, 1",
        "a: 0.2<br>b: 0.8",
    }
    chain = oom.MarkovChain([[-1], [0], [1]], [[1, 0], [0, 1], [1, 0]], alphabet="ab")
    assert tips(chain) == {"∅ → a, a: 1", "a → b, b: 1", "b → a, a: 1"}


def test_a_diagram_is_drawn_up_to_twelve_states():
    assert len(tips(oom.random_hmm(12, 9).to_oom())) > 100
    with pytest.raises(ValueError, match="12 states, and this model has 13"):
        plots.diagram(oom.random_hmm(13, 2))
    with pytest.raises(ValueError, match=r"not this lds\.LDS"):
        plots.diagram(lds.oscillators(2, 1))


def test_the_states_of_an_oom_learned_from_mess3_lie_on_the_true_fractal():
    true = oom.mess3()
    misses = []
    for length in 300, 30_000:
        model = oom.fit(true.sample(length), method="spectral", m=3, d=3).model
        figure = plots.states(model, true.sample(5000, seed=1), truth=true)
        misses.append(KDTree(points(figure, "true")).query(points(figure, "after"))[0].mean())
    assert misses[1] < 0.015 < misses[0]
