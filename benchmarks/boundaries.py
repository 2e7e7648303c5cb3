"""Step 2's accuracy and speed, in process, on one core.

python benchmarks/boundaries.py accuracy MANIFEST...    labelled corpora, with and without their `l1`
python benchmarks/boundaries.py speed MANIFEST          recordings with `phones` and `spans`, in one language
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from aligner.adaptation import estimate
from aligner.boundaries import BoundaryAligner
from aligner.comparison import THRESHOLDS, Comparison, Segment
from aligner.comparison.shifts import reference_marks
from aligner.corpus import Entry, read_corpus
from aligner.features import mel_power
from aligner.languages import languages
from aligner.limits import MAX_SECONDS
from aligner.prompt import Prompt, Word
from aligner.recording import SAMPLE_RATE, Recording
from aligner.training.gmm import Recipe
from aligner.training.pipeline import load_speech, trained


def accuracy(aligner: BoundaryAligner, manifest: Path) -> None:
    entries = read_corpus(manifest).entries
    for l1 in dict.fromkeys((entries[0].l1, None)):
        comparison, confidences = Comparison(), []
        for entry in entries:
            recording, phones, spans = entry.recording(), entry.prompt.phones, entry.spans or ()
            placed = aligner.place(recording, mel_power(recording.samples), entry.prompt, l1=l1).phones
            reference = [Segment(phone, *span) for phone, span in zip(phones, spans, strict=True)]
            hypothesis = [Segment(phone, p.start, p.end) for phone, p in zip(phones, placed, strict=True)]
            comparison.add(entry.id, entry.speaker, reference, hypothesis)
            marks = reference_marks(spans)
            confidences += [placed[i].end_confidence if side else placed[i].start_confidence for i, side, _ in marks]
        shares = ", ".join(f"over {ms} ms {comparison.share(ms).percent:.1f}%" for ms in THRESHOLDS)
        _, low, high = comparison.share(20)
        interval = "" if low is None else f" (20 ms: {low:.1f} to {high:.1f})"
        print(f"{manifest.stem}, l1={l1}: {len(comparison.shifts)} boundaries, {shares}{interval}")
        within, sure = np.abs(comparison.milliseconds).round(3) <= 20, np.array(confidences)
        for name, band in (
            ("under 0.7", sure < 0.7),
            ("0.7 to 0.9", (sure >= 0.7) & (sure < 0.9)),
            ("0.9 up", sure >= 0.9),
        ):
            if band.any():
                print(
                    f"  confidence {name}: {band.sum()}, mean {sure[band].mean():.2f}, right {within[band].mean():.2f}"
                )


def joined(entries: list[Entry], duration: float) -> tuple[Recording, Prompt]:
    """The corpus's recordings end to end, over again if need be, cut after the last phone that ends in time."""
    pieces, words, used = [], [], 0.0
    for entry in entries * int(duration + 1):
        samples = entry.recording().samples
        ends = [end for _, end in entry.spans or ()]
        kept = max((i + 1 for i, end in enumerate(ends) if end and used + end <= duration), default=0)
        if kept:
            pieces.append(samples if kept == len(ends) else samples[: int((ends[kept - 1] or 0) * SAMPLE_RATE)])
            words.append(Word(entry.prompt.phones[:kept]))
        if kept < len(ends):
            break
        used += len(samples) / SAMPLE_RATE
    return Recording(np.concatenate(pieces)), replace(entries[0].prompt, words=tuple(words), has_word_marks=False)


def milliseconds(work: Callable[[], object], repeats: int) -> float:
    """The median processor time."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times))


def speed(aligner: BoundaryAligner, manifest: Path) -> None:
    entries = read_corpus(manifest).entries
    l1 = entries[0].l1
    for duration in (0.8, 4, 60, MAX_SECONDS):
        recording, prompt = joined(entries, duration)
        power, repeats = mel_power(recording.samples), max(int(200 / duration), 1)
        place = partial(aligner.place, recording, power, prompt, l1=l1)
        tracemalloc.start()
        place()
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        recognise = partial(aligner.recognise, recording, power, prompt, l1=l1)
        print(
            f"{recording.duration:.1f} s, {len(prompt.phones)} phones: place {milliseconds(place, repeats):.1f} ms "
            f"and {megabytes:.0f} MB, recognise {milliseconds(recognise, repeats):.1f} ms"
        )
    statistics = aligner.statistics(recording, prompt, l1=l1)
    labelling = [Segment(p.branch.phone, p.start, p.end) for p in place().phones]
    speech, language = load_speech(entries), languages()[prompt.language]
    minutes = sum(utterance.duration for utterance in speech.utterances) / 60
    for name, work in {
        "MLLR statistics of the longest": partial(aligner.statistics, recording, prompt, l1=l1),
        "MLLR estimation from those": partial(estimate, statistics, aligner.models),
        "comparing two labellings of it": lambda: Comparison().add("", "", labelling, labelling[1:]),
        f"training on {minutes:.1f} minutes": partial(trained, language, speech, Recipe()),
    }.items():
        print(f"{name}: {milliseconds(work, 3):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("manifests", type=Path, nargs="+")
    arguments, shipped = parser.parse_args(), BoundaryAligner()
    shipped.warm()
    with threadpool_limits(1):
        for path in arguments.manifests:
            (accuracy if arguments.what == "accuracy" else speed)(shipped, path)
