"""Linear dynamical systems for vector series: the model, sources, and learning by EM and ASOS."""

from workbench._common.moved import keep_old_names
from workbench.lds.backtesting import backtest
from workbench.lds.em.records import Fit
from workbench.lds.em_steps import e_step, m_step
from workbench.lds.estep.statistics import Statistics
from workbench.lds.fitting import fit, iterate
from workbench.lds.model import LDS
from workbench.lds.online.learner import OnlineLDS
from workbench.lds.race.race import Race
from workbench.lds.resampling import bootstrap
from workbench.lds.sources import (
    driven_system,
    moving_target,
    oscillators,
    random_inputs,
    random_system,
)

__all__ = [
    "LDS",
    "Fit",
    "OnlineLDS",
    "Race",
    "Statistics",
    "backtest",
    "bootstrap",
    "driven_system",
    "e_step",
    "fit",
    "iterate",
    "m_step",
    "moving_target",
    "oscillators",
    "random_inputs",
    "random_system",
]

keep_old_names(__name__, {"records": "em.records", "race.contest": "race.race"})
