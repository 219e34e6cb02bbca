"""Observable operator models: learn, score and sample processes over symbols."""

from workbench._common.moved import keep_old_names
from workbench.oom.core.process import divergence
from workbench.oom.counts.dense import CountingMatrices, count
from workbench.oom.ec.search import Objective, gradient_descent, orthogonal_search, toy_objective
from workbench.oom.fitting import fit, iterate
from workbench.oom.hmm import HMM, TransitionHMM
from workbench.oom.learners.own import condition, solve
from workbench.oom.markov import MarkovChain
from workbench.oom.model import OOM
from workbench.oom.online.learner import OnlineEC
from workbench.oom.results import Candidate, Fit
from workbench.oom.sources import (
    even_process,
    golden_mean,
    logistic_map,
    mess3,
    probability_clock,
    random_hmm,
    rrxor,
    switching_hmm,
)
from workbench.oom.symbols import END

__all__ = [
    "END",
    "HMM",
    "OOM",
    "Candidate",
    "CountingMatrices",
    "Fit",
    "MarkovChain",
    "Objective",
    "OnlineEC",
    "TransitionHMM",
    "condition",
    "count",
    "divergence",
    "even_process",
    "fit",
    "golden_mean",
    "gradient_descent",
    "iterate",
    "logistic_map",
    "mess3",
    "orthogonal_search",
    "probability_clock",
    "random_hmm",
    "rrxor",
    "solve",
    "switching_hmm",
    "toy_objective",
]

keep_old_names(
    __name__,
    {
        "online_counts": "online.running_counts",
        "online_records": "online.records",
        "search": "ec.search",
        "search_objective": "ec.objective",
    },
)
