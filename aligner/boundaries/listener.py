"""Scores a recording's frames once, so that any number of searches can use them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aligner.arrays import Doubles, Floats
from aligner.boundaries.network import BoundaryNetwork
from aligner.boundaries.parallel import Costs, Partners, Route, forced_route
from aligner.boundaries.refinement import Weights, refine
from aligner.features import bursts, hushed, mfcc
from aligner.hmm import ModelSet, PhoneModels
from aligner.prompt import Prompt
from aligner.search import FrameScores


@dataclass(frozen=True, slots=True)
class Tuning:
    """How the mixtures and the network are weighed against each other. The network's scores count once."""

    mixtures: float = 0.1
    hurry: float = 8.0
    costs: Costs = Costs(beam=150.0, pause=4.0, pause_in_word=10.0, variant=1.0, partner=0.0, entry=5.0)  # noqa: RUF009
    refinement: Weights = Weights()  # noqa: RUF009


class Listener:
    """A target language's models, perhaps beside a first language's. Without a network, it is the paper's aligner."""

    def __init__(
        self, members: Sequence[PhoneModels], network: BoundaryNetwork | None = None, tuning: Tuning | None = None
    ) -> None:
        self.network, self.tuning = network, tuning or Tuning()
        self.models, self.costs = ModelSet(members), Costs()
        self.columns = np.full(sum(len(models.stay) for models in members), -1, np.int32)
        if network:
            self.models, self.costs = ModelSet(members, self.tuning.mixtures, self.tuning.hurry), self.tuning.costs
            self.columns, self.phones = network.outputs.columns(self.models), network.outputs.phones(self.models)

    def listen(self, power: Floats) -> "Hearing":
        drowned = bursts(power)
        power = hushed(power, drowned)
        scores = FrameScores.of_mixtures(mfcc(power), self.models.mixtures)
        if self.network is None:
            return Hearing(self, scores, None)
        states, summaries = self.network.frames(power)
        # Anything may have been said under a burst.
        states[drowned] = 0.0
        return Hearing(self, scores._replace(table=states, columns=self.columns), summaries)


@dataclass(frozen=True, slots=True, eq=False)
class Hearing:
    listener: Listener
    scores: FrameScores
    summaries: Floats | None

    def through(self, listener: Listener) -> "Hearing":
        """The same frames for another listener that has the same network."""
        scores = self.scores._replace(mixtures=listener.models.mixtures, columns=listener.columns)
        return Hearing(listener, scores, self.summaries)

    def route(self, prompt: Prompt, partners: Partners, steered: FrameScores | None = None) -> Route:
        return forced_route(self.listener.models, steered or self.scores, prompt, partners, self.listener.costs)

    def edges(self, route: Route) -> tuple[Doubles, Doubles]:
        """The route's edges in frames, and the confidence in each: refined if there is a network, else unknown."""
        listener = self.listener
        if listener.network is None or self.summaries is None or len(route.units) == 1:
            return route.edges.astype(float), np.zeros(len(route.edges))
        edge_scores = listener.network.edges(self.summaries, route.edges[1:-1], listener.phones[route.units])
        return refine(route, listener.models.units, self.scores, edge_scores, listener.tuning.refinement)
