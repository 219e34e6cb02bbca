"""What a given model says about a series: filter, smoother, forecasts, samples and spectra."""

from workbench.lds.inference import stand_ins  # noqa: F401 - importing it registers them
