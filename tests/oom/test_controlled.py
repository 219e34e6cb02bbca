"""The manual's example of a controlled process, against the exact filter of its machine."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import entropy

PAGE = (Path(__file__).parents[2] / "docs" / "api-symbols.md").read_text(encoding="utf-8")


def exact_chance_of_fault(history, action):
    worn = 0.0
    for done, seen in map(str.split, [*history, f"{action} next"]):
        worn = (done == "run") * (worn + 0.2 * (1 - worn))
        fault = 0.6 * worn + 0.05 * (1 - worn)
        worn = 0.6 * worn / fault if seen == "fault" else 0.4 * worn / (1 - fault)
    return fault


@pytest.mark.slow
def test_a_model_of_pairs_predicts_what_any_action_brings():
    section = PAGE.partition("### A controlled process")[2]
    example = re.findall(r"(?s)```python\n(.*?)```", section)[0]
    exec(example, names := {})
    for call, said in re.findall(r"(?m)^(chance_of_fault.*)  # about (.*)", example):
        assert eval(call, names) == pytest.approx(float(said), abs=0.01)
    # Under another policy, which acts at random.
    rng, history, losses = np.random.default_rng(1), [], []
    for action in rng.choice(["run", "repair"], 500, p=[0.7, 0.3]).tolist():
        p, q = exact_chance_of_fault(history, action), names["chance_of_fault"](history, action)
        losses.append(entropy([p, 1 - p], [q, 1 - q]))
        history.append(f"{action} {'fault' if rng.random() < p else 'ok'}")
    assert np.mean(losses) < 1e-3
