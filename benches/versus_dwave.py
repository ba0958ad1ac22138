"""`isinglass anneal` beside dwave-samplers on the Gset graphs, on one thread.

cargo build --release && pip install dwave-samplers==1.8.0
ISINGLASS_CORPUS=folder python benches/versus_dwave.py
"""

import csv
import statistics
from pathlib import Path

from common import corpus, isinglass, row
from dwave.samplers import SimulatedAnnealingSampler

SWEEPS, RESTARTS = 1000, 32


def peer(path: Path) -> tuple[float, float]:
    """dwave's updates/ns, without its set-up, and its mean cut."""
    (vertices, _), *edges = (map(int, line.split()) for line in path.open())
    weights = {(u, v): weight for u, v, weight in edges}
    samples = SimulatedAnnealingSampler().sample_ising(
        {}, weights, num_reads=RESTARTS, num_sweeps=SWEEPS, seed=1
    )
    rate = vertices * SWEEPS * RESTARTS / samples.info["timing"]["sampling_ns"]
    return rate, float(sum(weights.values()) - samples.record.energy.mean()) / 2


def main() -> None:
    row("graph", "updates/ns", "dwave", "ratio", "mean cut", "dwave", "10 s", "best")
    for known in csv.DictReader((corpus() / "gset" / "best.csv").open()):
        path = corpus() / "gset" / f"{known['name']}.txt"
        command = f"anneal --graph {path} --max-cut --threads 1 --seed 1"
        short = isinglass(command, "--sweeps", SWEEPS, "--restarts", RESTARTS)
        mean = statistics.mean(restart["cut"] for restart in short["restarts"])
        long = isinglass(command, "--time-limit 10s")
        ours, (theirs, their_mean) = short["updates_per_ns"], peer(path)
        cuts = [f"{mean:.1f}", f"{their_mean:.1f}", int(long["cut"]), known["best_cut"]]
        row(known["name"], ours, theirs, ours / theirs, *cuts)


if __name__ == "__main__":
    main()
