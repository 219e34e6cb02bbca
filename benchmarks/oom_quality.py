"""How good the default OOMs are, on PAutomaC, the report's sources and standard processes."""

from collections.abc import Iterator

from benchmarks.harness import Row, outside_data
from tests.oom.published import (
    PAUTOMAC,
    REPORT,
    STANDARD,
    median_accuracy,
    median_divergence,
    pautomac_excess,
)


def rows() -> Iterator[Row]:
    for problem, (_, margin) in PAUTOMAC.items():
        excess = 100 * pautomac_excess(outside_data(), problem)
        yield Row(f"PAutomaC {problem}, above the best score", excess, 100 * margin, "%", True)
    for name, (*_, least) in REPORT.items():
        yield Row(f"EC on the {name} source, median test DA", median_accuracy(name), least, "")
    for name, source in STANDARD.items():
        ours, theirs = (median_divergence(source, method) for method in ("auto", "te-hmm"))
        detail = f"{ours:.5f} bits a symbol from the truth, against {theirs:.5f}"
        yield Row(
            f"{name} process, the default against te-hmm", ours / theirs, 3, "×", True, detail
        )
