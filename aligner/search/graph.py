"""Lattices of phones, and their expansion into the sparse graph of states that the kernels search."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from aligner.arrays import Doubles, Floats, Ints

NO_UNIT = -1
_UNREACHABLE = 1 << 30


class Units(NamedTuple):
    """Left-to-right HMMs. Unit `u` owns the states from `first[u]` to `first[u + 1]`."""

    first: Ints
    density: Ints
    log_stay: Floats
    log_leave: Floats
    # What a unit pays for each state that it jumps over, or infinity where it may not.
    hurry_cost: Floats

    @staticmethod
    def of(densities: Sequence[Sequence[int]], hurry_costs: Sequence[float], stay: Floats | None = None) -> "Units":
        """`stay` holds each density's self-loop probability; without it, transitions cost nothing."""
        first = np.cumsum([0, *map(len, densities)], dtype=np.int32)
        density = np.concatenate(densities).astype(np.int32)
        free = np.zeros(len(density), np.float32)
        log_stay, log_leave = (free, free) if stay is None else (np.log(stay[density]), np.log1p(-stay[density]))
        hurry_cost = np.array(hurry_costs, np.float32)
        return Units(first, density, log_stay.astype(np.float32), log_leave.astype(np.float32), hurry_cost)


class Lattice(NamedTuple):
    """Edges between nodes, from node 0 to the highest. An edge with `NO_UNIT` takes no time and must lead upwards."""

    source: Ints
    target: Ints
    unit: Ints
    log_weight: Floats
    # The builder's own note of what an edge stands for: an index of an expected phone, say.
    label: Ints


class LatticeBuilder:
    """Collects edges, singly or many at a time."""

    def __init__(self) -> None:
        self.last_node = 0
        self._edges: list[tuple[int, int, int, float, int]] = []
        self._blocks: list[Doubles] = []

    def node(self) -> int:
        self.last_node += 1
        return self.last_node

    def edge(self, source: int, target: int, unit: int, log_weight: float = 0.0, label: int = -1) -> None:
        self._edges.append((source, target, unit, log_weight, label))

    def edges(
        self, sources: Ints, targets: ArrayLike, units: ArrayLike, log_weights: ArrayLike, labels: ArrayLike
    ) -> None:
        """One edge for each source. Each other argument is one value for all, or one for each."""
        block = np.empty((5, len(sources)))
        block[0], block[1], block[2], block[3], block[4] = sources, targets, units, log_weights, labels
        self._blocks.append(block)

    def build(self) -> Lattice:
        columns = np.concatenate([np.array(self._edges).reshape(-1, 5).T, *self._blocks], axis=1)
        source, target, unit, label = (columns[i].astype(np.int32) for i in (0, 1, 2, 4))
        return Lattice(source, target, unit, columns[3].astype(np.float32), label)


class Graph(NamedTuple):
    """States below `junctions` are the lattice's nodes and take no time; each other one scores a frame.

    State `s` is left by the arcs from `first_arc[s]` to `first_arc[s + 1]`.
    """

    junctions: int
    density: Ints
    edge: Ints
    # The fewest further frames in which a path from this state can end.
    frames_to_end: Ints
    first_arc: Ints
    arc_target: Ints
    arc_log_weight: Floats
    # The lattice edge that each arc out of a junction enters.
    arc_edge: Ints
    edges: int


def expand(lattice: Lattice, units: Units) -> Graph:
    """Replace each edge by the states of its unit."""
    if np.any((lattice.unit == NO_UNIT) & (lattice.target <= lattice.source)):
        raise ValueError("An edge without a unit must lead to a higher node.")
    if lattice.unit.max() >= len(units.hurry_cost):
        raise ValueError("An edge names a unit that does not exist.")
    return _expand(lattice, units, np.argsort(lattice.source, kind="stable").astype(np.int32))


@njit(cache=True, nogil=True)
def _distances(lattice: Lattice, order: Ints, fewest: Ints, junctions: int) -> Ints:
    """The fewest frames from each node to the last. One pass settles it, unless edges lead back."""
    distance = np.full(junctions, _UNREACHABLE, np.int32)
    distance[-1] = 0
    changed = True
    while changed:
        changed = False
        for edge in order[::-1]:
            through = distance[lattice.target[edge]] + fewest[edge]
            if through < distance[lattice.source[edge]]:
                distance[lattice.source[edge]] = through
                changed = True
    return distance


@njit(cache=True, nogil=True)
def _expand(lattice: Lattice, units: Units, order: Ints) -> Graph:
    edges = len(order)
    junctions = max(lattice.source.max(), lattice.target.max()) + 1
    size, fewest, entry = np.zeros(edges, np.int32), np.zeros(edges, np.int32), np.zeros(edges, np.int32)
    hurry: Doubles = np.full(edges, np.inf)
    states, entry_arcs, arcs = junctions, 0, 0
    for edge in order:
        unit = lattice.unit[edge]
        if unit != NO_UNIT:
            size[edge], hurry[edge] = units.first[unit + 1] - units.first[unit], units.hurry_cost[unit]
        n, rigid = size[edge], np.isinf(hurry[edge])
        fewest[edge], entry[edge] = n if rigid else 1, states
        states += n
        entry_arcs += 1 if rigid else n
        arcs += 2 * n if rigid else n * (n + 3) // 2

    density, edge_of = np.full(states, -1, np.int32), np.full(states, -1, np.int32)
    frames_to_end, first_arc = np.empty(states, np.int32), np.zeros(states + 1, np.int32)
    frames_to_end[:junctions] = _distances(lattice, order, fewest, junctions)
    target, weight = np.empty(entry_arcs + arcs, np.int32), np.empty(entry_arcs + arcs, np.float32)
    arc_edge = np.empty(entry_arcs, np.int32)

    arc = 0
    for edge in order:
        for jumped in range(1 if np.isinf(hurry[edge]) else size[edge]):
            target[arc] = entry[edge] + jumped if size[edge] else lattice.target[edge]
            weight[arc] = lattice.log_weight[edge] - (jumped * hurry[edge] if jumped else 0.0)
            arc_edge[arc] = edge
            arc += 1
            first_arc[lattice.source[edge] + 1] += 1
    first_arc[: junctions + 1] = np.cumsum(first_arc[: junctions + 1])
    for edge in order:
        n, rigid = size[edge], np.isinf(hurry[edge])
        for i in range(n):
            state, model = entry[edge] + i, units.first[lattice.unit[edge]] + i
            density[state], edge_of[state] = units.density[model], edge
            frames_to_end[state] = frames_to_end[lattice.target[edge]] + (n - 1 - i if rigid else 0)
            target[arc], weight[arc] = state, units.log_stay[model]
            arc += 1
            for jumped in range(1 if rigid else n - i):
                target[arc] = state + 1 + jumped if i + 1 + jumped < n else lattice.target[edge]
                weight[arc] = units.log_leave[model] - (jumped * hurry[edge] if jumped else 0.0)
                arc += 1
            first_arc[state + 1] = arc
    return Graph(junctions, density, edge_of, frames_to_end, first_arc, target, weight, arc_edge, edges)
