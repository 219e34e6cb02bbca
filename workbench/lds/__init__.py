"""Linear dynamical systems for vector series: the model, sources, and learning by EM and ASOS."""

from workbench.lds.fitting import fit, iterate
from workbench.lds.model import LDS
from workbench.lds.race import Race
from workbench.lds.records import Fit
from workbench.lds.sources import oscillators, random_system

__all__ = ["LDS", "Fit", "Race", "fit", "iterate", "oscillators", "random_system"]
