"""The kernels against an enumeration of every path."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from aligner.errors import InputError
from aligner.search import NO_UNIT, FrameScores, LatticeBuilder, Mixtures, Units, best_path, edge_posteriors, expand

DENSITIES = 4


def random_case(seed):
    rng = np.random.default_rng(seed)
    densities = [rng.integers(DENSITIES, size=rng.integers(1, 4)).tolist() for _ in range(3)]
    units = Units.of(densities, rng.choice([np.inf, 1.5], 3), rng.uniform(0.2, 0.8, DENSITIES).astype(np.float32))
    builder = LatticeBuilder()
    for node in range(2):
        builder.edge(node, builder.node(), rng.integers(3), -rng.random())
    for _ in range(3):
        source, target = rng.integers(3, size=2)
        silent = source < target and rng.random() < 0.5
        builder.edge(source, target, NO_UNIT if silent else rng.integers(3), -rng.random())
    return builder.build(), units, rng.normal(size=(6, DENSITIES)).astype(np.float32)


def ways_through(units, unit, table):
    """The score of each way in which a unit can cover all the rows of a table."""
    first, size, hurry = units.first[unit], units.first[unit + 1] - units.first[unit], units.hurry_cost[unit]
    for states in itertools.combinations_with_replacement(range(first, first + size), len(table)):
        jumped = size - len(set(states))
        if not jumped or np.isfinite(hurry):
            following = [*states[1:], None]
            moves = sum(units.log_stay[a] if a == b else units.log_leave[a] for a, b in zip(states, following))  # noqa: B905
            yield moves + table[np.arange(len(table)), units.density[list(states)]].sum() - (jumped and jumped * hurry)


def every_path(lattice, units, table, node=0):
    if not len(table) and node == lattice.target.max():
        yield 0.0, ()
    for edge in np.flatnonzero(lattice.source == node):
        unit = lattice.unit[edge]
        for length in [0] if unit == NO_UNIT else range(1, len(table) + 1):
            inside = list(ways_through(units, unit, table[:length])) if length else [0.0]
            for rest, edges in every_path(lattice, units, table[length:], lattice.target[edge]) if inside else ():
                for score in inside:
                    yield lattice.log_weight[edge] + score + rest, (edge, *edges)


@pytest.mark.parametrize("seed", range(25))
def test_both_searches_match_brute_force(seed):
    lattice, units, table = random_case(seed)
    scores, edges = zip(*every_path(lattice, units, table), strict=True)
    graph, total = expand(lattice, units), logsumexp(scores)
    expected = sum(
        np.exp(s - total) * np.bincount(e, minlength=graph.edges) for s, e in zip(scores, edges, strict=True)
    )

    assert best_path(graph, FrameScores.of_table(table), 100).log_score == pytest.approx(max(scores), abs=1e-4)
    counts, log_total = edge_posteriors(graph, FrameScores.of_table(table), 100)
    assert log_total == pytest.approx(total, abs=1e-4)
    assert counts == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_mixtures_score_as_scipy_does(seed):
    lattice, units, table = random_case(seed)
    rng = np.random.default_rng(seed)
    first = np.cumsum([0, *rng.integers(1, 4, DENSITIES)])
    weights, means = rng.uniform(0.1, 1, first[-1]), rng.normal(size=(first[-1], 5))
    variances, features = rng.uniform(0.5, 2, means.shape), rng.normal(size=(len(table), 5))
    each = norm.logpdf(features[:, None], means, np.sqrt(variances)).sum(axis=2) + np.log(weights)
    expected = np.stack([logsumexp(each[:, a:b], axis=1) for a, b in itertools.pairwise(first)], axis=1)
    graph, mixtures = expand(lattice, units), Mixtures.of(first, weights, means, variances)

    alone = FrameScores.of_mixtures(features, mixtures)
    both = alone._replace(table=table, columns=np.arange(DENSITIES, dtype=np.int32))
    for found, wanted in ((alone, expected), (both, expected + table)):
        reference = edge_posteriors(graph, FrameScores.of_table(wanted), 200)[1]
        assert edge_posteriors(graph, found, 200)[1] == pytest.approx(reference, abs=1e-3)


def chain(length, states=1, hurry=np.inf):
    builder = LatticeBuilder()
    for node in range(length):
        builder.edge(node, builder.node(), node % 2)
    return expand(builder.build(), Units.of([[0] * states, [1] * states], [hurry, hurry]))


def test_the_path_follows_the_frames():
    table = np.where(np.eye(2)[[0, 0, 1, 1, 1, 0]], 0, -9.0)
    path = best_path(chain(3), FrameScores.of_table(table), 50)
    assert (path.starts.tolist(), path.ends.tolist()) == ([0, 2, 5], [2, 5, 6])


def test_a_dying_beam_still_gives_a_path():
    scores = FrameScores.of_table(np.tile([0.0, -300.0], (50, 1)))
    assert best_path(chain(20), scores, 1).edges.tolist() == list(range(20))
    assert edge_posteriors(chain(20), scores, 1)[0] == pytest.approx(np.ones(20))


def test_hurried_phones_take_one_frame_each():
    path = best_path(chain(5, states=3, hurry=12), FrameScores.of_table(np.zeros((5, 2))), 10)
    assert path.starts.tolist() == [0, 1, 2, 3, 4]


def test_more_phones_than_frames_are_refused():
    with pytest.raises(InputError, match="too short"):
        best_path(chain(6), FrameScores.of_table(np.zeros((5, 2))), 10)
