"""Observable operator models: learn, score and sample processes over symbols."""

from workbench.oom.fitting import fit, iterate
from workbench.oom.hmm import HMM, TransitionHMM
from workbench.oom.markov import MarkovChain
from workbench.oom.model import OOM
from workbench.oom.online import OnlineEC
from workbench.oom.results import Candidate, Fit
from workbench.oom.search import Objective, gradient_descent, orthogonal_search, toy_objective
from workbench.oom.sources import logistic_map, probability_clock, random_hmm, switching_hmm
from workbench.oom.symbols import END

__all__ = [
    "END",
    "HMM",
    "OOM",
    "Candidate",
    "Fit",
    "MarkovChain",
    "Objective",
    "OnlineEC",
    "TransitionHMM",
    "fit",
    "gradient_descent",
    "iterate",
    "logistic_map",
    "orthogonal_search",
    "probability_clock",
    "random_hmm",
    "switching_hmm",
    "toy_objective",
]
