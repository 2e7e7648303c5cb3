"""Beam-pruned Viterbi and forward-backward (Rabiner, 1989) over a sparse graph.

Both keep a list of live states. A frame is four steps: leave the live states, settle the junctions in rising order,
score what was reached, and prune. With `deadline`, states that cannot reach the end in the frames left are dropped
before the beam is applied, so the search cannot die.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from aligner.arrays import Doubles, Ints
from aligner.search.graph import Graph
from aligner.search.scores import FrameScores, score_live


@njit(cache=True, nogil=True)
def _with_room(values: NDArray[Any], needed: int) -> NDArray[Any]:
    if needed <= len(values):
        return values
    larger = np.empty(needed + needed // 2, values.dtype)
    larger[: len(values)] = values
    return larger


@njit(cache=True, nogil=True)
def _threshold(values: Doubles, count: int, by_beam: float, most_live: int) -> float:
    if count <= most_live:
        return by_beam
    return max(by_beam, float(np.partition(values[:count], count - most_live)[count - most_live]))


@njit(cache=True, nogil=True)
def viterbi(graph: Graph, scores: FrameScores, beam: float, most_live: int, deadline: bool) -> tuple[Ints, float]:
    """The best state for each frame and the path's log score, which is minus infinity if the beam died."""
    frames, states, junctions = len(scores.table), len(graph.density), graph.junctions
    first_arc, arc_target, arc_weight, to_end = (
        graph.first_arc,
        graph.arc_target,
        graph.arc_log_weight,
        graph.frames_to_end,
    )
    best, origin = np.full(states, -np.inf), np.full(states, -1, np.int32)
    reached, wanted, values = np.empty(states, np.int32), np.empty(states, np.int32), np.empty(states)
    known_at, known = np.full(len(scores.columns), -1, np.int32), np.empty(len(scores.columns), np.float32)
    # One token for each state that survived each frame. Those of the last frame run from `live` to `tokens`.
    token_state, token_origin = np.empty(16 * frames, np.int32), np.empty(16 * frames, np.int32)
    live = tokens = low = high = 0
    best[0], floor = 0.0, -beam
    path = np.zeros(frames, np.int32)

    for frame in range(frames + 1):
        count, token, junction = 0, live, -1
        while True:
            if token < tokens:
                state, value, source = token_state[token], values[token - live], token
                token += 1
            else:
                junction = max(junction + 1, low)
                if junction > high:
                    break
                state, value, source = junction, best[junction], origin[junction]
                if frame == frames and junction == junctions - 1:
                    if value > -np.inf:
                        for back in range(frames - 1, -1, -1):
                            path[back], source = token_state[source], token_origin[source]
                    return path, value
                best[junction] = -np.inf
                pressed = deadline and to_end[junction] >= frames - frame
                if value == -np.inf or (value < floor and not pressed):
                    continue
            for arc in range(first_arc[state], first_arc[state + 1]):
                target, through = arc_target[arc], value + arc_weight[arc]
                if through > best[target]:
                    if target < junctions:
                        low, high = min(low, target), max(high, target)
                    elif deadline and to_end[target] >= frames - frame:
                        continue
                    elif best[target] == -np.inf:
                        reached[count], wanted[count] = target, graph.density[target]
                        count += 1
                    best[target], origin[target] = through, source
        if frame == frames or count == 0:
            break

        score_live(scores, frame, wanted, count, known_at, known)
        for i in range(count):
            values[i] = best[reached[i]] + known[wanted[i]]
            best[reached[i]] = -np.inf
        floor = _threshold(values, count, values[:count].max() - beam, most_live)
        token_state, token_origin = _with_room(token_state, tokens + count), _with_room(token_origin, tokens + count)
        live, low, high = tokens, junctions, -1
        for i in range(count):
            if values[i] >= floor:
                token_state[tokens], token_origin[tokens] = reached[i], origin[reached[i]]
                values[tokens - live] = values[i]
                tokens += 1
    return path, -np.inf


@njit(cache=True, nogil=True)
def forward_backward(
    graph: Graph, scores: FrameScores, beam: float, most_live: int, deadline: bool
) -> tuple[Doubles, float]:
    """How often each lattice edge is expected to be taken, and the log of all paths' summed score.

    It works on probabilities, rescaled each frame so that the best state has one: sums then need no logarithms.
    """
    frames, states, junctions = len(scores.table), len(graph.density), graph.junctions
    first_arc, arc_target, to_end = graph.first_arc, graph.arc_target, graph.frames_to_end
    arc_weight = np.exp(graph.arc_log_weight.astype(np.float64))
    mass = np.zeros(states)
    reached, wanted, values = np.empty(states, np.int32), np.empty(states, np.int32), np.empty(states)
    known_at, known = np.full(len(scores.columns), -1, np.int32), np.empty(len(scores.columns), np.float32)
    likelihood_at, likelihood = known_at.copy(), np.empty(len(known))
    # Tokens lie in the order of time: the junctions before frame 0, the states of frame 0, the next junctions...
    # A junction's token holds its forward mass; another holds the factor by which its frame multiplied the mass.
    token_state, token_value = np.empty(32 * frames + junctions, np.int32), np.empty(32 * frames + junctions)
    layer_end = np.zeros(frames + 2, np.int64)
    live = tokens = low = high = 0
    mass[0], floor, log_total, final = 1.0, np.exp(-beam), 0.0, 0.0
    counts = np.zeros(graph.edges)

    for frame in range(frames + 1):
        count, token, emitting_end, junction = 0, live, tokens, -1
        while True:
            if token < emitting_end:
                state, value = token_state[token], values[token - live]
                token += 1
            else:
                junction = max(junction + 1, low)
                if junction > high:
                    break
                state, value = junction, mass[junction]
                mass[junction] = 0.0
                pressed = deadline and to_end[junction] >= frames - frame
                if frame == frames and junction == junctions - 1:
                    final = value
                elif value == 0.0 or (value < floor and not pressed):
                    continue
                token_state[tokens], token_value[tokens] = junction, value
                tokens += 1
            for arc in range(first_arc[state], first_arc[state + 1]):
                target, through = arc_target[arc], value * arc_weight[arc]
                if target < junctions:
                    low, high = min(low, target), max(high, target)
                elif through == 0.0 or (deadline and to_end[target] >= frames - frame):
                    continue
                elif mass[target] == 0.0:
                    reached[count], wanted[count] = target, graph.density[target]
                    count += 1
                mass[target] += through
        layer_end[frame + 1] = tokens
        if frame == frames or count == 0:
            break

        score_live(scores, frame, wanted, count, known_at, known)
        loudest = -np.inf
        for i in range(count):
            loudest = max(loudest, known[wanted[i]])
        for i in range(count):
            if likelihood_at[wanted[i]] != frame:
                likelihood_at[wanted[i]], likelihood[wanted[i]] = frame, np.exp(known[wanted[i]] - loudest)
            values[i] = mass[reached[i]] * likelihood[wanted[i]]
            mass[reached[i]] = 0.0
        peak = values[:count].max()
        log_total += loudest + np.log(peak)
        values[:count] /= peak
        floor = _threshold(values, count, np.exp(-beam), most_live)
        needed = tokens + count + junctions
        token_state, token_value = _with_room(token_state, needed), _with_room(token_value, needed)
        live, low, high = tokens, junctions, -1
        for i in range(count):
            if values[i] >= floor:
                token_state[tokens], token_value[tokens] = reached[i], likelihood[wanted[i]] / peak
                values[tokens - live] = values[i]
                tokens += 1
    # Anything smaller would overflow on the way back.
    if final < 1e-280:
        return counts, -np.inf
    _backward(graph, arc_weight, token_state, token_value, layer_end, final, counts)
    return counts, log_total + np.log(final)


@njit(cache=True, nogil=True)
def _backward(
    graph: Graph,
    arc_weight: Doubles,
    token_state: Ints,
    token_value: Doubles,
    layer_end: NDArray[np.int64],
    final: float,
    counts: Doubles,
) -> None:
    """Walk the surviving tokens back. A layer is one frame's states and the junctions that follow them."""
    junctions, last = graph.junctions, len(layer_end) - 2
    # The backward mass of this layer's junctions and of the next layer's states, their frame's factor included.
    ahead = np.zeros(len(graph.density))
    for layer in range(last, -1, -1):
        for token in range(layer_end[layer + 1] - 1, layer_end[layer] - 1, -1):
            state = token_state[token]
            total = 1 / final if layer == last and state == junctions - 1 else 0.0
            for arc in range(graph.first_arc[state], graph.first_arc[state + 1]):
                through = arc_weight[arc] * ahead[graph.arc_target[arc]]
                total += through
                if state < junctions:
                    counts[graph.arc_edge[arc]] += token_value[token] * through
            if state < junctions:
                ahead[state] = total
            else:
                token_value[token] *= total
        for token in range(layer_end[layer], layer_end[min(layer + 2, last + 1)]):
            ahead[token_state[token]] = 0.0
        for token in range(layer_end[layer], layer_end[layer + 1]):
            if token_state[token] >= junctions:
                ahead[token_state[token]] = token_value[token]
