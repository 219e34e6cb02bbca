"""Linear dynamical systems for vector series: the model, sources, and learning by EM and ASOS."""

from workbench._common.moved import keep_old_names
from workbench.lds.em.records import Fit
from workbench.lds.fitting import fit, iterate
from workbench.lds.model import LDS
from workbench.lds.race.contest import Race
from workbench.lds.sources import oscillators, random_system

__all__ = ["LDS", "Fit", "Race", "fit", "iterate", "oscillators", "random_system"]

keep_old_names(__name__, records="em.records")
