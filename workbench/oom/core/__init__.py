"""What all models of symbols are built on: the base class, its filter, algebra and checks."""

from workbench.oom.core import stand_ins  # noqa: F401 - importing it registers them
