"""Commands that make and measure step 2's models: train, adapt, partners, compare and experiment."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aligner.errors import InputError
from aligner.model_files import SHIPPED_MODELS

if TYPE_CHECKING:
    from aligner.comparison import Share
    from aligner.corpus import Entry
    from aligner.training.pipeline import Stage

commands = typer.Typer()

_CORPUS_HELP = "A manifest (JSON Lines or CSV), or a folder of audio with a .TextGrid, .lab or .txt beside each file."
CorpusPath = Annotated[Path, typer.Argument(exists=True, help=_CORPUS_HELP)]
Language = Annotated[str | None, typer.Option("--language", "-l", help="For a corpus that does not name it.")]
FirstLanguage = Annotated[
    str | None, typer.Option(help="The speakers' first language, if the corpus does not name it.")
]
Alphabet = Annotated[str, typer.Option(help="ipa, sampa, xsampa or arpabet.")]
Tier = Annotated[str | None, typer.Option(help="The TextGrids' phone tier, if its name does not show it.")]
Models = Annotated[
    Path, typer.Option(exists=True, file_okay=False, show_default=False, help="Your own models' folder.")
]
Plot = Annotated[Path | None, typer.Option(help="Draw the results in this .png, .svg or .pdf file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")]

_NOTES_SHOWN = 10
_HOLD_OUT_EVERY = 5


@commands.command()
def train(
    corpora: Annotated[list[Path], typer.Argument(exists=True, help=_CORPUS_HELP)],
    out: Annotated[Path, typer.Option("--out", "-o", file_okay=False, help="The models go to OUT/LANGUAGE.")],
    language: Language = None,
    alphabet: Alphabet = "ipa",
    tier: Tier = None,
    gaussians: Annotated[int, typer.Option(min=1, max=64, help="For each state.")] = 2,
    stop_states: Annotated[int, typer.Option(min=2, max=6, help="For a stop's closure and burst together.")] = 4,
    refine: Annotated[bool, typer.Option(help="Train on the boundary network's boundaries.")] = True,
    force: Annotated[bool, typer.Option("--force", help="Replace models that are already there.")] = False,
) -> None:
    """Train one language's phone models."""
    from aligner.boundaries import BoundaryAligner
    from aligner.boundaries.listener import Listener
    from aligner.hmm import FILE_NAME
    from aligner.languages import languages
    from aligner.training import pipeline
    from aligner.training.gmm import Recipe
    from aligner.training.model_card import save_with_card

    entries = _entries(corpora, language, alphabet, tier)
    known, recipe = languages()[_one_language(entries)], Recipe(gaussians=gaussians, stop_states=stop_states)
    _claim(out / known.code / FILE_NAME, force)
    with _progress() as stage:
        speech, first = pipeline.cleaned(known, pipeline.load_speech(entries, stage), stage)
        if refine:
            speech = pipeline.with_boundaries(speech, Listener([first], BoundaryAligner().network), stage)
        models = pipeline.trained(known, speech, recipe, stage)
    _note("Dropped", speech.skipped)
    save_with_card(out / known.code, known, models, speech, recipe, {})
    minutes = sum(utterance.duration for utterance in speech.utterances) / 60
    typer.echo(f"Trained {out / known.code} on {len(speech.utterances)} utterances, {minutes:.1f} minutes.")


@commands.command()
def adapt(
    corpus: CorpusPath,
    out: Annotated[Path, typer.Option("--out", "-o", dir_okay=False, help="The transform's file.")],
    language: Language = None,
    l1: FirstLanguage = None,
    alphabet: Alphabet = "ipa",
    tier: Tier = None,
    models: Models = SHIPPED_MODELS,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that is already there.")] = False,
) -> None:
    """Estimate an MLLR transform for a speaker, a group or a room. It is kept only if held-out recordings gain."""
    from aligner.adaptation import MINIMUM_SECONDS, Statistics, estimate, log_likelihood
    from aligner.boundaries import BoundaryAligner

    entries, aligner = _entries([corpus], language, alphabet, tier), BoundaryAligner(models)
    _one_language(entries)
    _claim(out, force)
    fitted = held_out = Statistics()
    with _progress() as stage:
        advance = stage("Aligning", len(entries))
        for number, entry in enumerate(entries):
            found = aligner.statistics(entry.recording(), entry.prompt, l1=_known(l1) or entry.l1, spans=entry.spans)
            if number % _HOLD_OUT_EVERY == 1:
                held_out += found
            else:
                fitted += found
            advance()
    everything = fitted + held_out
    if everything.speech_seconds < MINIMUM_SECONDS or len(entries) < 2:
        found_speech = f"{everything.speech_seconds:.1f} s of speech in {len(entries)} recordings"
        raise InputError("too_little_speech", f"There are {found_speech}. Give {MINIMUM_SECONDS:g} s in two or more.")
    before, after = (log_likelihood(held_out, aligner.models, t) for t in (None, estimate(fitted, aligner.models)))
    typer.echo(f"Held-out log likelihood a frame: {before:.2f} before, {after:.2f} after.")
    if after <= before:
        raise InputError("no_gain", "The transform does not help, so it was not written. Give more speech.")
    transform = estimate(everything, aligner.models)
    out.write_bytes(transform.to_bytes())
    typer.echo(
        f"Wrote {out}, from {everything.speech_seconds:.0f} s of speech. Classes: {', '.join(transform.shapes)}."
    )


@commands.command()
def partners(
    language: Annotated[str, typer.Argument(help="The target language.")],
    l1: Annotated[str, typer.Argument(help="The learners' first language.")],
    out: Annotated[Path, typer.Option("--out", "-o", file_okay=False, help="The table goes to OUT/LANGUAGE-L1.")],
    corpus: Annotated[Path | None, typer.Option(exists=True, help=_CORPUS_HELP)] = None,
    l1_speech: Annotated[bool, typer.Option("--l1-speech", help="The corpus is in the first language.")] = False,
    alphabet: Alphabet = "ipa",
    tier: Tier = None,
    models: Models = SHIPPED_MODELS,
    force: Annotated[bool, typer.Option("--force", help="Replace a table that is already there.")] = False,
) -> None:
    """Choose each phone's first-language partner: by the corpus's boundaries, else its likelihood, else by distance."""
    from aligner.adaptation import partners as selection
    from aligner.boundaries import BoundaryAligner, partner_table
    from aligner.features import mel_power
    from aligner.languages import target_language

    aligner, target, first = BoundaryAligner(models), target_language(language).code, _known(l1) or l1
    path = out / f"{target}-{first}" / partner_table.FILE_NAME
    entries = _entries([corpus], first if l1_speech else target, alphabet, tier) if corpus else []
    _claim(path, force)
    with _progress() as stage:
        if not l1_speech and any(entry.spans for entry in entries):
            labelled = ((entry.recording(), entry.prompt, entry.spans) for entry in entries if entry.spans)
            advance = stage("Trying partners", len(aligner.models(target).states) - 1)
            table = selection.select_by_boundaries(aligner, first, labelled, advance)
        elif entries:
            speech = ((mel_power(entry.recording().samples), entry.prompt) for entry in entries)
            table = selection.select_by_likelihood(aligner, target, first, speech)
        else:
            table = selection.select_by_distance(aligner, target, first)
    table.save(path)
    typer.echo("  ".join(f"{phone}→{'/'.join(beside)}" for phone, beside in table.partners.items()) or "No partners.")
    change = "" if table.before is None else f": {table.before} without partners, {table.after} with"
    typer.echo(f"Wrote {path}. Chosen by {table.evidence}{change}.")


@commands.command()
def compare(
    reference: Annotated[Path, typer.Argument(exists=True, help="TextGrids; each subfolder is one speaker's.")],
    hypothesis: Annotated[Path, typer.Argument(exists=True, help="TextGrids of the same names.")],
    reference_alphabet: Alphabet = "ipa",
    hypothesis_alphabet: Alphabet = "ipa",
    reference_tier: Tier = None,
    hypothesis_tier: Tier = None,
    language: Annotated[str | None, typer.Option("--language", "-l", help="Read symbols as this language's.")] = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Measure how far one labelling's boundaries lie from another's, even where their phones differ."""
    from aligner.comparison import THRESHOLDS, report
    from aligner.comparison.folders import Side, compare_folders

    sides = Side(reference, reference_alphabet, reference_tier), Side(hypothesis, hypothesis_alphabet, hypothesis_tier)
    result = compare_folders(*sides, language)
    comparison, figures = result.comparison, report.figures(result.comparison)
    _note("Left out, having no partner", list(map(str, result.without_partner)))
    _note("Labels compared as written; check the alphabets", [label for label, _ in result.unread_labels.most_common()])
    if plot:
        report.plot(comparison, plot)
    if as_json:
        typer.echo(json.dumps(figures, ensure_ascii=False, indent=2))
        return
    typer.echo(
        f"{comparison.recordings} recordings, {comparison.phones} phones: {comparison.substitutions.total()} "
        f"substituted, {comparison.deletions.total()} deleted, {comparison.insertions.total()} inserted.\n"
        f"{figures['boundaries']} boundaries compared, {comparison.not_compared} not. "
        f"Mean shift {figures['mean_ms']:.1f} ms."
    )
    headings = ["Off by more than", f"Share (95% interval by {comparison.sampling_unit})"]
    _table(headings, [[f"{ms} ms", _share(comparison.share(ms))] for ms in THRESHOLDS])
    for heading, key in (("Speaker", "speakers"), ("Classes", "class_pairs")):
        rows = [
            [
                name,
                str(row["boundaries"]),
                *(f"{row[f'over_{ms}ms_percent']:.1f}%" for ms in THRESHOLDS),
                f"{row['median_signed_ms']:+.1f} ms",
            ]
            for name, row in figures[key].items()
        ]
        if len(rows) > 1:
            _table([heading, "Boundaries", *(f"> {ms} ms" for ms in THRESHOLDS), "Median shift"], rows)


@commands.command()
def experiment(
    corpus: Annotated[Path, typer.Argument(exists=True, help=f"Learners, with boundaries. {_CORPUS_HELP}")],
    test: Annotated[Path | None, typer.Option(exists=True, help="The test half; else CORPUS is split in two.")] = None,
    native: Annotated[Path | None, typer.Option(exists=True, help="Natives of the target language.")] = None,
    l1_native: Annotated[Path | None, typer.Option(exists=True, help="Natives of the first language.")] = None,
    language: Language = None,
    l1: FirstLanguage = None,
    alphabet: Alphabet = "ipa",
    tier: Tier = None,
    sweeps: Annotated[bool, typer.Option(help="Also sweep Gaussians a state and states a stop.")] = True,
    models: Models = SHIPPED_MODELS,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Compare Fohr and Mella's seven model sets on a labelled corpus, with the speaker left out."""
    from aligner.boundaries import BoundaryAligner
    from aligner.training import experiment as study

    learners = _entries([corpus], language, alphabet, tier)
    target, firsts = _one_language(learners), {_known(l1 or entry.l1) for entry in learners}
    if len(firsts) > 1 or (first := firsts.pop()) is None or first == target:
        raise InputError("unknown_language", f"Name the learners' one first language, other than {target}, with --l1.")
    halves = (learners, _entries([test], target, alphabet, tier)) if test else study.split_by_sentence(learners)
    natives = [_entries([p], code, alphabet, tier) if p else [] for p, code in ((native, target), (l1_native, first))]
    with _progress() as stage:
        results = study.Experiment(BoundaryAligner(models), *halves, first, stage).run(natives[0], natives[1], sweeps)
    if plot:
        study.plot(results, plot)
    sets = [(row, row.comparison.share(20) if row.comparison else None) for row in results.model_sets]
    swept = [
        (name, start, value, comparison.share(20))
        for name, curves in results.sweeps.items()
        for start, points in curves.items()
        for value, comparison in points.items()
    ]
    if as_json:
        document = {
            "model_sets": [
                {"name": r.name, "paper": r.paper, "note": r.note, **(s._asdict() if s else {})} for r, s in sets
            ],
            "sweeps": [{"sweep": n, "start": start, "value": v, **s._asdict()} for n, start, v, s in swept],
        }
        typer.echo(json.dumps(document, ensure_ascii=False, indent=2))
        return
    rows = [[r.name, _share(s) if s else "not measured", f"{r.paper}%" if r.paper else "", r.note] for r, s in sets]
    _table(["Model set", "Over 20 ms", "Paper", "Note"], rows)
    if swept:
        _table(["Sweep", "Trained from", "Value", "Over 20 ms"], [[n, s, str(v), _share(x)] for n, s, v, x in swept])


def _entries(paths: Iterable[Path], language: str | None, alphabet: str, tier: str | None) -> list["Entry"]:
    from aligner.corpus import read_corpus

    corpora = [read_corpus(path, language, alphabet=alphabet, tier=tier) for path in paths]
    _note("Skipped", [reason for corpus in corpora for reason in corpus.skipped])
    return [entry for corpus in corpora for entry in corpus.entries]


def _one_language(entries: Sequence["Entry"]) -> str:
    codes = sorted({entry.prompt.language for entry in entries})
    if len(codes) > 1:
        raise InputError("mixed_languages", f"The corpus holds {', '.join(codes)}. Choose one with --language.")
    return codes[0]


def _known(l1: str | None) -> str | None:
    from aligner.languages import languages, primary_subtag

    if l1 and primary_subtag(l1) not in languages():
        raise InputError("unknown_language", f"There is no model for {l1!r}. Use one of: {', '.join(languages())}.")
    return primary_subtag(l1) if l1 else None


def _claim(path: Path, force: bool) -> None:
    """Fail now rather than after the work."""
    if path.exists() and not force:
        raise InputError("file_exists", f"{path} is already there. Choose another --out, or pass --force.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError("unwritable_file", f"{path} cannot be written: {error.strerror}.") from error


def _note(heading: str, lines: Sequence[str]) -> None:
    if lines:
        more = [f"and {len(lines) - _NOTES_SHOWN} more"] if len(lines) > _NOTES_SHOWN else []
        typer.echo("\n  ".join([f"{heading} ({len(lines)}):", *lines[:_NOTES_SHOWN], *more]), err=True)


@contextmanager
def _progress() -> Iterator["Stage"]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True)) as progress:

        def stage(name: str, steps: int) -> Callable[[], None]:
            task = progress.add_task(name, total=steps)
            return lambda: progress.advance(task)

        yield stage


def _share(share: "Share") -> str:
    return f"{share.percent:.1f}%" + ("" if share.low is None else f" ({share.low:.1f}–{share.high:.1f})")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*headings, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    # Speakers' names are users' text, not Rich's markup.
    Console(markup=False, emoji=False).print(table)
