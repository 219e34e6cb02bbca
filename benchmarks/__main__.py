"""Run the benchmarks, or those named: ``python -m benchmarks [NAME ...]``."""

import argparse
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

_NOT_BENCHMARKS = {"__main__", "calibration", "harness", "lds_peer", "m3_peer"}


def main() -> int:
    found = {module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])}
    names = sorted(found - _NOT_BENCHMARKS)
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(names))
    chosen = parser.parse_args().names or names
    if unknown := set(chosen) - set(names):
        parser.error(f"there is no benchmark {unknown.pop()!r}; choose from {', '.join(names)}")
    # Before NumPy loads: both sides of every row get one thread.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    print("| Work | Measured | Limit | Holds | Detail |\n| --- | --- | --- | --- | --- |")
    missed = 0
    for name in chosen:
        for row in import_module(f"benchmarks.{name}").rows():
            unit = row.unit if row.unit in ("×", "%") else f" {row.unit}".rstrip()
            value = f"{row.value:,.0f}" if abs(row.value) >= 100 else f"{row.value:.4g}"
            must = f"{'≤' if row.at_most else '≥'} {row.must:,g}{unit}"
            verdict = "yes" if row.holds else "NO"
            print(f"| {row.work} | {value}{unit} | {must} | {verdict} | {row.detail} |", flush=True)
            missed += not row.holds
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
