"""Observable operator models: learn, score and sample processes over symbols."""

from workbench.oom.hmm import HMM, TransitionHMM
from workbench.oom.model import OOM
from workbench.oom.sources import logistic_map, probability_clock, random_hmm, switching_hmm
from workbench.oom.symbols import END

__all__ = [
    "END",
    "HMM",
    "OOM",
    "TransitionHMM",
    "logistic_map",
    "probability_clock",
    "random_hmm",
    "switching_hmm",
]
