"""The papers' experiments, and sweeps of your own. Each returns a DataFrame."""

from workbench.experiments.adaptation import switching
from workbench.experiments.asos_slides import error_against_k_lim, error_against_length, races
from workbench.experiments.kappa_growth import condition_growth, minimizers
from workbench.experiments.learning_curves import clock, logistic
from workbench.experiments.magnification import condition_against_error
from workbench.experiments.searches import random_searches, toy_search
from workbench.experiments.sweeps import sweep
from workbench.experiments.trials import em_trial, online_ec_trial, online_lds_trial, oom_trial

__all__ = [
    "clock",
    "condition_against_error",
    "condition_growth",
    "em_trial",
    "error_against_k_lim",
    "error_against_length",
    "logistic",
    "minimizers",
    "online_ec_trial",
    "online_lds_trial",
    "oom_trial",
    "races",
    "random_searches",
    "sweep",
    "switching",
    "toy_search",
]
