"""How good the default OOMs are, on PAutomaC and on the report's sources."""

from collections.abc import Iterator

from benchmarks.harness import Row, outside_data
from tests.oom.published import PAUTOMAC, REPORT, median_accuracy, pautomac_excess


def rows() -> Iterator[Row]:
    for problem, (_, margin) in PAUTOMAC.items():
        excess = 100 * pautomac_excess(outside_data(), problem)
        yield Row(f"PAutomaC {problem}, above the best score", excess, 100 * margin, "%", True)
    for name, (*_, least) in REPORT.items():
        yield Row(f"EC on the {name} source, median test DA", median_accuracy(name), least, "")
