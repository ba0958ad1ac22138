"""isinglass beside mcising, at the critical point of the square lattice.

cargo build --release && pip install mcising==1.1.0
python benches/versus_mcising.py [checkerboard | others]
"""

import functools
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
    row("kernel", "threads", "L", "rule", "updates/ns", "measured", "mcising", "ratio")
    level = isinglass("devices")["cpu"]["vector_level"]
    cases = [(level, 1, side) for side in (64, 1000, 1024, 16384)]
    cases += [(level, 2, 16384), ("u64-256", 2, 8192)]
    for variant, threads, side in cases:
        options = f"--variant {variant} --threads {threads} --sizes {side}"
        for ours in isinglass("bench --duration 1s", options)["rows"]:
            plain, measured = ours["updates_per_ns"], ours["measured_updates_per_ns"]
            cells = [variant, threads, side, ours["algorithm"], plain, measured]
            theirs = peer(min(side, LARGEST))
            row(*cells, theirs, plain / theirs)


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
