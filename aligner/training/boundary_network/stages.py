"""From the training sets to step 2's shipped models.

Mixtures label the speech for a first network, and each network labels it better for the next. Until the last round,
half of the phoneticians' speakers are held out: partners and confidences are chosen on them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from aligner.adaptation import partners as selection
from aligner.boundaries import BoundaryAligner, partner_table
from aligner.boundaries.listener import Listener
from aligner.boundaries.network import BoundaryNetwork
from aligner.boundaries.placement import NETWORK_FOLDER
from aligner.corpus import read_corpus
from aligner.hmm import FILE_NAME, PhoneModels
from aligner.languages import languages
from aligner.model_files import SHIPPED_MODELS
from aligner.training.boundary_network.examples import BY_HAND, Example, Labeller
from aligner.training.boundary_network.fitting import fit
from aligner.training.boundary_network.model import Network
from aligner.training.corpus import Utterance, drawn_by_speaker
from aligner.training.credits import CREDITS
from aligner.training.gmm import Recipe
from aligner.training.model_card import save_with_card
from aligner.training.network.examples import LEARNERS, SOUND_MARK
from aligner.training.pipeline import Speech, load_speech, trained, with_boundaries
from aligner.training.run import Run

DEVELOPMENT_SPEAKERS = ("emodb-09", "emodb-10", "emodb-11")
# The steps of each round. The first only has to label better than the mixtures do. More only learn the few
# hand-placed boundaries by heart.
_ROUNDS = (2000, 6000, 9000)
_SHARES = {BY_HAND: 0.18, "de": 0.12, "fr": 0.22, "en": 0.3, LEARNERS: 0.08, "zh": 0.06, "vi": 0.04}
_MINUTES = {"de": 120, "fr": 200, "en": 300, LEARNERS: 80, "zh": 60, "vi": 30}
# Two Gaussians a state learn no more from further speech.
_MIXTURE_MINUTES = 60
_FIGURES = "These models are measured as part of the whole aligner: see [boundaries](../../docs/boundaries.md)."


def make_all(run: Run, out: Path) -> None:
    speech = {source: _sample(_utterances(run, source), minutes) for source, minutes in _MINUTES.items()}
    by_hand = load_speech([replace(e, corpus="emodb") for e in read_corpus(_manifest(run, "de")).entries])
    known = replace(by_hand, utterances=[u for u in by_hand.utterances if u.speaker not in DEVELOPMENT_SPEAKERS])
    natives = {code: _sample(speech[code], _MIXTURE_MINUTES) for code in languages()}

    def corpus(code: str, labelled: Speech) -> Speech:
        return Speech(natives[code] + labelled.utterances, labelled.spans) if code == "de" else Speech(natives[code])

    models = {
        code: run.kept(f"flat-start-{code}", partial(trained, language, corpus(code, known), Recipe(gaussians=4)))
        for code, language in languages().items()
    }
    network, teacher = Network(), None
    for number, steps in enumerate(_ROUNDS):
        labelled = by_hand if number == len(_ROUNDS) - 1 else known
        taught = partial(_taught, network, models, teacher, speech, labelled, steps)
        network, folder = run.kept(f"boundary-network-{number}", taught), run.work / f"round-{number}"
        network.export(folder / NETWORK_FOLDER)
        teacher = BoundaryNetwork(folder / NETWORK_FOLDER)
    network.export(out / NETWORK_FOLDER)

    development = run.work / f"round-{len(_ROUNDS) - 2}"
    for code, language in languages().items():
        listener = Listener([models[code]], teacher)
        placed = with_boundaries(corpus(code, by_hand), listener)
        final = trained(language, placed, Recipe())
        save_with_card(out / code, language, final, placed, Recipe(), CREDITS, _FIGURES)
        (development / code).mkdir(exist_ok=True)
        held_out = (
            trained(language, with_boundaries(corpus(code, known), listener), Recipe()) if code == "de" else final
        )
        held_out.save(development / code / FILE_NAME)
    choose_partners(run, development, out)


def choose_partners(run: Run, development: Path, out: Path) -> None:
    """For every pair that has priors, by the best evidence that there is for it."""
    aligner = BoundaryAligner(development)
    for pair in sorted(path.parent.name for path in SHIPPED_MODELS.glob("*-*/priors.toml")):
        language, l1 = pair.split("-")
        if (manifest := _manifest(run, f"{l1}-as-{language}")).exists():
            entries = [entry for entry in read_corpus(manifest).entries if entry.speaker in DEVELOPMENT_SPEAKERS]
            table = selection.select_by_boundaries(
                aligner, l1, ((e.recording(), e.prompt, e.spans or ()) for e in entries)
            )
        else:
            source = LEARNERS if pair == "en-zh" else l1
            unheard = [example.utterance for example in run.examples(source) if example.held_out]
            if unheard:
                speech = ((utterance.power, utterance.prompt) for utterance in _sample(unheard, 15))
                table = selection.select_by_likelihood(aligner, language, l1, speech)
            else:
                table = selection.select_by_distance(aligner, language, l1)
        table.save(out / pair / partner_table.FILE_NAME)


def _manifest(run: Run, name: str) -> Path:
    return run.speech / f"boundaries-{name}-train.jsonl"


def _utterances(run: Run, source: str) -> list[Utterance]:
    """Without the phoneticians' speakers, who come with their boundaries, and without mispronounced sentences."""
    return [
        example.utterance
        for example in run.examples(source)
        if not (example.held_out or example.utterance.speaker.startswith("emodb"))
        and (example.marks is None or min(example.marks.phones) >= SOUND_MARK)
    ]


def _sample(utterances: Sequence[Utterance], minutes: float) -> list[Utterance]:
    return [utterances[i] for i in sorted(drawn_by_speaker(utterances, 60 * minutes, np.random.default_rng(0)))]


def _taught(
    network: Network,
    models: Mapping[str, PhoneModels],
    teacher: BoundaryNetwork | None,
    speech: Mapping[str, Sequence[Utterance]],
    by_hand: Speech,
    steps: int,
) -> Network:
    labellers = {code: Labeller(Listener([own], teacher), network.outputs) for code, own in models.items()}
    examples: list[Example] = [labellers["de"].by_hand(u, by_hand.spans[u.id]) for u in by_hand.utterances]
    for source, utterances in speech.items():
        examples += [labellers[u.prompt.language].automatic(u, source) for u in utterances]
    losses = []

    def report(*pair: float) -> None:
        losses.append(pair)
        if len(losses) % 500 == 0:
            print(f"step {len(losses)} of {steps}: losses {np.mean(losses[-500:], axis=0).round(3)}", flush=True)

    fit(network, examples, _SHARES, steps, steps, report)
    return network
