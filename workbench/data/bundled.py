"""The real data sets that ship with the workbench."""

import gzip
from pathlib import Path

import pandas as pd

from workbench._common.checks import one_of

_FOLDER = Path(__file__).with_name("examples")


def example(name: str) -> pd.DataFrame | str:
    """A small real data set that needs no network.

    Parameters
    ----------
    name : {"co2", "cycling", "sea-temperature", "constitution"}
        ``"co2"`` is 444 monthly means of carbon dioxide in the air at Mauna Loa.
        ``"cycling"`` is 4,391 seconds of power, cadence, speed and altitude from one ride.
        ``"sea-temperature"`` is 12,295 half-hourly readings from a buoy off Maine.
        ``"constitution"`` is the US Constitution, as lower-case letters and single spaces.

    Returns
    -------
    DataFrame or str
        A series as floats, evenly spaced and without gaps, or the text.
        ``workbench/data/examples/README.md`` gives the sources and their terms.

    Examples
    --------
    >>> example("cycling").shape
    (4391, 4)
    >>> example("constitution")[:16]
    'the constitution'
    """
    one_of("name", name, ("co2", "cycling", "sea-temperature", "constitution"))
    if name == "constitution":
        return gzip.decompress((_FOLDER / f"{name}.txt.gz").read_bytes()).decode("ascii")
    dated = name != "cycling"
    return pd.read_csv(_FOLDER / f"{name}.csv.gz", index_col=0, parse_dates=dated).astype(float)
