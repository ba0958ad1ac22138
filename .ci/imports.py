"""Fails if an import in src/ points up the layers, or if siblings import each other in a circle."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]

# From the bottom up, as in docs/architecture.md.
LAYERS = [
    "message choice error memory",
    "stats rng",
    "formats ranks",
    "model",
    "engine",
    "measure",
    "job",
    "tsp markov anneal",
    "study",
    "machine",
    "report",
    "cli",
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
SOURCE = Path(__file__).parent.parent / "src"
PATH = re.compile(r"(\buse |\b(?=(?:crate|super|self)::))((?:\w+::)+)(\{[^{}]*\}|\w+)")


def module_of(file: Path) -> Module:
    parts = file.relative_to(SOURCE).with_suffix("").parts
    return parts[:-1] if parts[-1] in ("mod", "lib") else parts


def paths_in(module: Module, file: Path) -> Iterator[Module]:
    """Each path that the code names, from the crate's root, apart from tests and comments."""
    code = re.sub(r"//.*", "", file.read_text().split("#[cfg(test)]\nmod tests")[0])
    for _, prefix, names in PATH.findall(code):
        start, steps = module, prefix.split("::")[:-1]
        while steps and steps[0] in ("crate", "super", "self"):
            start = {"crate": (), "super": start[:-1], "self": start}[steps.pop(0)]
        yield from ((*start, *steps, name) for name in re.findall(r"\w+", names))


FILES = {module_of(file): file for file in SOURCE.rglob("*.rs") if file.name != "main.rs"}
PATHS = {module: list(paths_in(module, file)) for module, file in FILES.items()}


def home_of(path: Module) -> Module:
    """The module that defines what `path` names, past any re-exports."""
    length = max(end for end in range(len(path) + 1) if path[:end] in FILES)
    module, rest = path[:length], path[length:]
    exported = (other for other in PATHS[module] if rest and other[-1] == rest[0] and other != path)
    return next((home_of(other) for other in exported), module)


def faults() -> Iterator[str]:
    needs: dict[Module, set[Module]] = {}
    for module, paths in PATHS.items():
        for home in map(home_of, paths):
            # The siblings are where the two paths first differ. A parent and its child have none.
            depth = next((n for n, (a, b) in enumerate(zip(module, home)) if a != b), None)
            if depth is None:
                continue
            needs.setdefault(module[: depth + 1], set()).add(home[: depth + 1])
            if depth == 0 and LEVELS[home[0]] > LEVELS[module[0]]:
                yield f"{'/'.join(module)} imports {'/'.join(home)}, which lies above it"
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as circle:
        yield "a circle: " + " <- ".join("/".join(module) for module in circle.args[1])


if __name__ == "__main__":
    sys.exit("\n".join(sorted(set(faults()))) or None)
