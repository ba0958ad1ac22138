"""`isinglass tsp` beside fast-tsp, LKH and OR-Tools, each on one thread.

cargo build --release && pip install fast-tsp==0.2.2 elkai ortools
ISINGLASS_CORPUS=folder python benches/versus_tsp.py SECONDS [--peers] NAME...

Cities are shuffled. It prints the excess over the optimum, for isinglass as the mean of 3 seeds.
LKH has no time limit, so its one run is given with its time.
"""

import csv
import math
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from common import corpus, isinglass, row

Matrix = list[list[int]]


def shuffled(path: Path, seed: int) -> tuple[str, list[tuple[float, ...]]]:
    """The text of an instance with its cities renumbered, and their coordinates."""
    generator, text = random.Random(seed), path.read_text().split("EOF")[0]
    if "NODE_COORD_SECTION" in text:
        head, body = text.split("NODE_COORD_SECTION")
        cities = [line.split()[1:] for line in body.splitlines() if line.strip()]
        generator.shuffle(cities)
        lines = (f"{i} {' '.join(city)}" for i, city in enumerate(cities, 1))
        points = [tuple(map(float, city)) for city in cities]
        return f"{head}NODE_COORD_SECTION\n" + "\n".join(lines) + "\n", points
    head, body = text.split("EDGE_WEIGHT_SECTION")
    weights = body.split()
    count = math.isqrt(len(weights))
    order = generator.sample(range(count), count)
    moved = (weights[a * count + b] for a in order for b in order)
    return f"{head}EDGE_WEIGHT_SECTION\n" + " ".join(moved) + "\n", []


def ours(path: Path, seconds: float, seed: int) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=path.suffix) as file:
        file.write(shuffled(path, seed)[0])
        file.flush()
        options = f"--time-limit {seconds} --threads 1 --seed {seed}"
        return float(isinglass("tsp", file.name, options)["length"])


def or_tools(matrix: Matrix, seconds: float) -> list[int]:
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    model = pywrapcp.RoutingModel(pywrapcp.RoutingIndexManager(len(matrix), 1, 0))
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(matrix))
    search = pywrapcp.DefaultRoutingSearchParameters()
    heuristics = routing_enums_pb2.LocalSearchMetaheuristic
    search.local_search_metaheuristic = heuristics.GUIDED_LOCAL_SEARCH
    search.time_limit.FromMilliseconds(int(1000 * seconds))
    solution, tour = model.SolveWithParameters(search), [0]
    while len(tour) < len(matrix):
        tour.append(solution.Value(model.NextVar(tour[-1])))
    return tour


def peers(path: Path, seconds: float, optimum: float) -> list[str]:
    """For an instance of type EUC_2D."""
    import elkai
    import fast_tsp

    points = shuffled(path, 1)[1]
    matrix = [[int(math.dist(a, b) + 0.5) for b in points] for a in points]

    def excess(tour: list[int]) -> str:
        length = sum(matrix[a][b] for a, b in zip(tour, tour[1:] + tour[:1]))
        return f"{length / optimum - 1:.2%}"

    cells = [excess(fast_tsp.find_tour(matrix, seconds))]
    cells.append(excess(or_tools(matrix, seconds)))
    started = time.perf_counter()
    tour = elkai.DistanceMatrix(matrix).solve_tsp(runs=1)[:-1]
    return [*cells, f"{excess(tour)} in {time.perf_counter() - started:.0f} s"]


def main() -> None:
    folder, seconds = corpus() / "tsplib", float(sys.argv[1])
    known = csv.DictReader((folder / "optima.csv").open())
    optima = {line["name"]: float(line["optimum"]) for line in known}
    for name in (word for word in sys.argv[2:] if word != "--peers"):
        path = next(folder.glob(f"{name}.*tsp"))
        if "--peers" in sys.argv:
            row(name, *peers(path, seconds, optima[name]))
        else:
            mean = statistics.mean(ours(path, seconds, seed) for seed in (1, 2, 3))
            row(name, f"{mean / optima[name] - 1:.2%}")


if __name__ == "__main__":
    main()
