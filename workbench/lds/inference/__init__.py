"""What a given model says about a series: filter, smoother, forecasts, samples and spectra."""
