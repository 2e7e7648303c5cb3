"""From the training sets to `models/verdicts`: the encoder, then the heads, then the decisions."""

import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from aligner.training.corpus import drawn_by_speaker
from aligner.training.network import calibration
from aligner.training.network.acoustic import fine_tune
from aligner.training.network.examples import LEARNERS, SOURCES, Example
from aligner.training.network.export import export_encoder
from aligner.training.network.heads import Committee, HeadRecipe, predict, train_head
from aligner.training.network.lessons import Lesson, Listening, lessons, listen
from aligner.training.run import Run
from aligner.verdicts.decisions import ENCODER_FILE, FILE_NAME, HEADS_FILE
from aligner.verdicts.network import Network

HEADS = 4
# Of each native source, the seconds of speech that the encoder was trained on which the heads hear too, altered.
_KNOWN_SECONDS = {"de": 2400, "fr": 2400, "en": 1200}
# How often an unheard recording is heard altered, and how many prompts are planted on each hearing.
_ALTERATIONS = {"de": 4, "fr": 1, "en": 1, LEARNERS: 1}
_PLANTINGS = 2
_WEAK_MARK = 0.35


def make_encoder(run: Run, minutes: float, out: Path) -> None:
    examples = [example for source in SOURCES for example in run.examples(source) if not example.held_out]
    checkpoint = run.work / "encoder.pt"
    fine_tune(examples, minutes, checkpoint, lambda done, loss: print(f"{done:.0%}: loss {loss:.3f}", flush=True))
    export_encoder(checkpoint, [example for example in examples if example.marks], out / ENCODER_FILE)


def make_heads(run: Run, out: Path) -> None:
    """Each head leaves out a part of the unheard speakers, and the decisions are fitted on what it says of them."""
    heard = {source: listenings(run, source, out) for source in _ALTERATIONS}
    taught = [lesson for source in heard for lesson in lessons_of(run, source, heard[source])]
    heads = []
    for part in range(HEADS):
        known = [lesson for lesson in taught if part_of(lesson.example) != part]
        heads.append(run.kept(f"head-{part}", partial(train_head, known, HeadRecipe(), part)))
    Committee(heads).export(taught[0], out / HEADS_FILE)

    unheard = [lesson for lesson in taught if lesson.example.held_out and not lesson.altered]
    logits = [predict([heads[part_of(lesson.example)]], lesson)[0] for lesson in unheard]
    plain = [one for source in heard for one in heard[source] if not one.altered]
    # The unheard speakers alone hold too few very weak learners.
    weak = [one for one in plain if one.example.marks and one.example.marks.overall < _WEAK_MARK]
    recorded = list(dict.fromkeys(weak + [one for one in plain if one.example.held_out][::2]))
    calibration.write_decisions(out / FILE_NAME, unheard, logits, recorded)


def part_of(example: Example) -> int:
    """The head that does not learn from the example, or -1."""
    if not example.held_out:
        return -1
    # Common Voice's scraps are by many people, whom the sets do not name. A lone reader is split up too.
    by = example.utterance.speaker if example.source in ("en", LEARNERS) else example.utterance.id
    return zlib.crc32(f"part {by}".encode()) % HEADS


def listenings(run: Run, source: str, out: Path) -> list[Listening]:
    def make() -> list[Listening]:
        network, examples, random = Network(out / ENCODER_FILE), run.examples(source), np.random.default_rng(0)
        unheard, known = ([e for e in examples if e.held_out == held_out] for held_out in (True, False))
        if source == LEARNERS:
            recorded, altered = examples, examples
        else:
            taken = drawn_by_speaker([example.utterance for example in known], _KNOWN_SECONDS[source], random)
            recorded, altered = unheard, unheard * _ALTERATIONS[source] + [known[index] for index in taken]
        return [listen(network, e, None) for e in recorded] + [listen(network, e, random) for e in altered]

    return run.kept(f"listenings-{source}", make)


def lessons_of(run: Run, source: str, heard: Sequence[Listening]) -> list[Lesson]:
    return run.kept(f"lessons-{source}", lambda: list(lessons(heard, _PLANTINGS, np.random.default_rng(0))))
