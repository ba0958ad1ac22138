"""isinglass beside mcising, at the critical point of the square lattice.

cargo build --release && pip install mcising==1.1.0
python benches/versus_mcising.py [checkerboard | others]
"""

import functools
import math
import statistics
import sys
import time

from common import isinglass, row
from mcising import IsingSimulation

T_C = 2.269185314213022
# At L = 16384 mcising needs more than 23 GiB.
LARGEST = 8192


@functools.cache
def peer(side: int, algorithm: str = "metropolis") -> float:
    """mcising's attempts a nanosecond on one thread: the median of three batches."""
    simulation = IsingSimulation(side, 1.0, 0.0, 0.0, 0.0, 1, algorithm)
    sweeps = max(1, 50_000_000 // side**2)
    # Wolff's clusters are tiny until the lattice is in equilibrium.
    if algorithm == "wolff":
        simulation.set_spins(abs(simulation.get_spins()))
        sweeps *= 4
    simulation.sweep(sweeps, temperature=T_C)
    rates = []
    for _ in range(3):
        started = time.perf_counter_ns()
        _, attempted, _ = simulation.sweep(sweeps, temperature=T_C)
        rates.append(attempted / (time.perf_counter_ns() - started))
    return float(statistics.median(rates))


def checkerboard() -> None:
    """Each figure is the median of five runs, which take turns with the other cases."""
    level = isinglass("devices")["cpu"]["vector_level"]
    cases = [(level, 1, size) for size in ("64", "1000", "1024", "16384")]
    cases += [(level, 1, "512x512x512"), (level, 2, "16384")]
    cases += [("avx2", 1, size) for size in ("1024", "16384") if level == "avx512"]
    runs: dict[tuple[str, int, str, str], list[dict[str, float]]] = {}
    for variant, threads, size in 5 * cases:
        options = f"--variant {variant} --threads {threads} --sizes {size}"
        for ours in isinglass("bench --duration 1s", options)["rows"]:
            key = (variant, threads, size, ours["algorithm"])
            runs.setdefault(key, []).append(ours)
    figures = ["updates_per_ns", "measured_updates_per_ns", "share_of_ceiling"]
    figures += ["philox_ceiling", "memory_ceiling"]
    row("kernel", "threads", "L", "rule", *figures, "mcising", "ratio")
    for (variant, threads, size, rule), rows in runs.items():
        medians = [statistics.median(run[name] for run in rows) for name in figures]
        theirs = peer(min(int(size), LARGEST)) if size.isdigit() else math.nan
        row(variant, threads, size, rule, *medians, theirs, medians[0] / theirs)


def other_dynamics() -> None:
    """Whole runs on one thread, measured at every sweep. Times are ns an update."""
    row("dynamics", "L", "ns", "mcising", "its ns", "ratio")
    for dynamics, side, theirs in [
        ("swendsen-wang", 1024, "swendsen_wang"),
        ("wolff", 1024, "wolff"),
        ("glauber --order random", 512, "metropolis"),
        ("metropolis --order random", 512, "metropolis"),
        ("kawasaki", 512, "metropolis"),
    ]:
        options = f"--algorithm {dynamics} --size {side} --sweeps {2**29 // side**2}"
        run = isinglass("run --beta critical --chains 1 --threads 1 --seed 1", options)
        ours, rate = run["updates_per_ns"], peer(side, theirs)
        row(dynamics, side, 1 / ours, theirs, 1 / rate, ours / rate)


if __name__ == "__main__":
    for table in sys.argv[1:] or ["checkerboard", "others"]:
        {"checkerboard": checkerboard, "others": other_dynamics}[table]()
