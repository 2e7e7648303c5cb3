"""Commands for teachers and for those who build learner corpora."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aligner.errors import InputError

if TYPE_CHECKING:
    from aligner.confusions import ConfusionReport, Variant
    from aligner.confusions.corpora import CorpusTallies
    from aligner.confusions.report import Hypothesis
    from aligner.corpus import Entry
    from aligner.prompts import Selection

commands = typer.Typer()
PANEL = "Classroom"

Corpus = Annotated[Path, typer.Argument(help="A manifest, or a folder of recordings and transcripts.")]
Language = Annotated[str, typer.Option("--language", "-l", help="fr, de or en.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")]


@commands.command(rich_help_panel=PANEL)
def demo(port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any free one.")] = 0) -> None:
    """Start a throwaway instance with a small class, and print a link that signs in."""
    from app.classroom.demo.server import run_demo

    typer.echo("Scoring the demo class's recordings…", err=True)
    run_demo(port, lambda url: typer.echo(f"Open {url}\nCtrl+C stops the demo and deletes its data."))


@commands.command(rich_help_panel=PANEL)
def confusions(
    corpus: Corpus,
    language: Language,
    l1: Annotated[str | None, typer.Option(help="The first language. Rows that name another are left out.")] = None,
    speaker: Annotated[list[str] | None, typer.Option(help="Only this speaker; may be repeated.")] = None,
    lexicon: Annotated[Path | None, typer.Option(help="Write the words with their variants to this file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Report what a corpus's speakers substitute for each phone, by time-based scoring."""
    from aligner.confusions import confusion_report, lexicon_lines, native_baseline, propose_variants
    from aligner.corpus import read_corpus
    from aligner.languages import primary_subtag, target_language

    code, l1 = target_language(language).code, primary_subtag(l1) if l1 else None
    read = read_corpus(corpus, code)
    entries = [e for e in read.entries if (not speaker or e.speaker in speaker) and (not l1 or e.l1 in (None, l1))]
    if len(l1s := {l1 or entry.l1 for entry in entries}) > 1:
        raise InputError("mixed_l1", "The speakers have different first languages. Choose one with --l1.")
    l1 = next(iter(l1s), None)
    tally, native = _tallied(entries, [l1], read.skipped).by_l1[l1], native_baseline(code, l1)
    report, variants = confusion_report(tally, code, l1, native), propose_variants(tally, code, native)
    if lexicon:
        words = {"_".join(w.text.lower().split()): w.phones for e in entries for w in e.prompt.words if w.text}
        if not words:
            raise InputError("no_words", "A lexicon needs words. Give a manifest with `text` and without `phones`.")
        with _writing(lexicon):
            lexicon.write_text("".join(lexicon_lines(words, variants)), encoding="utf-8")
    if as_json:
        typer.echo(json.dumps(asdict(report) | {"variants": list(map(asdict, variants))}, ensure_ascii=False))
    else:
        _print_report(report, variants)


@commands.command(rich_help_panel=PANEL)
def baseline(
    corpus: Corpus,
    language: Language,
    out: Annotated[Path, typer.Option(help="The file to write: baseline.json in the language's model folder.")],
    per_speaker: Annotated[int, typer.Option(min=1, help="The most recordings to take from one speaker.")] = 40,
) -> None:
    """Measure how native speakers are heard, to stand beside learners in reports."""
    from aligner import Engine
    from aligner.confusions.baseline import evenly_by_speaker, write_baseline
    from aligner.corpus import read_corpus
    from aligner.languages import languages, target_language

    code = target_language(language).code
    read = read_corpus(corpus, code)
    l1s = [None, *(other for other in languages() if other != code)]
    total = _tallied(evenly_by_speaker(read.entries, per_speaker), l1s, read.skipped)
    with _writing(out):
        write_baseline(out, total.by_l1, model=Engine().boundaries.version(code), recordings=total.recordings)
    typer.echo(f"Wrote {out} from {total.recordings} recordings.")


@commands.command(rich_help_panel=PANEL)
def prompts(
    files: Annotated[list[Path], typer.Argument(help="Text or HTML files; - is the standard input.")],
    language: Language,
    count: Annotated[int, typer.Option("--count", "-n", min=1)] = 20,
    max_words: Annotated[int, typer.Option(min=1, help="Longer sentences are dropped.")] = 15,
    weak: Annotated[str | None, typer.Option(help="Favour these IPA phones, separated by spaces.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the new triphones by sentence: a PNG, SVG or PDF.")] = None,
    as_json: AsJson = False,
) -> None:
    """Choose the sentences that cover the most triphones, and print them one a line."""
    from aligner.files import decode_text, read_text
    from aligner.prompts import read_candidates, select_prompts
    from aligner.text import make_prompt

    weights = dict.fromkeys(make_prompt(language, phones=weak).phones, 1.0) if weak else None
    stdin = typer.get_binary_stream("stdin")
    texts = (decode_text(stdin.read(), "The input") if str(path) == "-" else read_text(path) for path in files)
    selection = select_prompts(read_candidates(texts, language, max_words), count, weights)
    if not selection.prompts:
        raise InputError("no_sentences", "No sentence holds any of the weak phones. Add text.")
    if plot:
        _plot_coverage(selection, plot)
    if as_json:
        typer.echo(json.dumps(asdict(selection), ensure_ascii=False))
        return
    typer.echo("\n".join(prompt.text for prompt in selection.prompts))
    balance = "" if selection.balance is None else f"; phone balance {selection.balance:.3f}"
    covered = f"{selection.prompts[-1].coverage:.1%} of {selection.triphones:,} triphones"
    typer.echo(f"{len(selection.prompts)} of {selection.sentences:,} sentences cover {covered}{balance}.", err=True)


@commands.command(rich_help_panel=PANEL)
def export_corpus(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    language: Language,
    school_class: Annotated[str | None, typer.Option("--class", help="Only this class, by its id.")] = None,
    l1: Annotated[str | None, typer.Option(help="Only this first language.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only lists of this kind: practice, test or adaptation.")] = None,
    school: Annotated[str | None, typer.Option(help="The school's id, where the instance has several.")] = None,
) -> None:
    """Write the service's stored recordings as a corpus: audio, TextGrids, a manifest and durations."""
    from app.classroom.prompts.corpus_folder import write_stored_corpus
    from app.cli.service import _settings as checked_settings

    with checked_settings() as settings, _writing(folder):
        write_stored_corpus(settings, folder, language, school=school, school_class=school_class, l1=l1, kind=kind)
    typer.echo((folder / "durations.csv").read_text(encoding="utf-8"), nl=False)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError("unwritable_file", f"{path} cannot be written: {error.strerror}.") from error


def _tallied(entries: Sequence["Entry"], l1s: Sequence[str | None], skipped: list[str]) -> "CorpusTallies":
    from rich.console import Console
    from rich.progress import track

    from aligner import Engine
    from aligner.confusions.corpora import tally_corpus

    console = Console(stderr=True)
    shown = track(entries, "Scoring", console=console, transient=True, disable=not console.is_terminal)
    total = tally_corpus(Engine(), shown, l1s)
    if skipped := [*total.skipped, *skipped]:
        typer.echo(f"Passed over {len(skipped)} recordings, such as {skipped[0]}", err=True)
    if not total.recordings:
        raise InputError("empty_corpus", "No usable recording matches. Check --speaker and --l1.")
    return total


def _print_report(report: "ConfusionReport", variants: Sequence["Variant"]) -> None:
    from rich.console import Console
    from rich.table import Table

    def likeliest(cells: Sequence["Hypothesis"]) -> str:
        own = (report.language, None)
        return ", ".join(f"{c.phone}{'' if c.language in own else f' ({c.language})'} {c.share:.0%}" for c in cells)

    phones = Table("Phone", "Tokens", "Heard as", "Natives", "", box=None)
    for row in report.phones:
        notes = " ".join(["new"] * (row.novelty == "new") + ["hard"] * row.hard)
        phones.add_row(row.phone, str(row.count), likeliest(row.likeliest), likeliest(row.native_likeliest), notes)
    swaps = Table("Above natives", "Count", "Share", "Natives", "Prior", box=None)
    for found in variants:
        shares = (f"{found.share:.0%}", f"{found.native_share:.0%}", f"{found.prior:.2f}")
        swaps.add_row(f"{found.expected} → {found.heard}", f"{found.count:.0f}", *shares)
    console = Console(markup=False, highlight=False)
    console.print(phones, "", swaps if variants else "No substitution is clearly above the natives' rate.", "")
    for name, group in (("Similar", report.similar), ("New", report.new)):
        if group:
            natives = "" if group.native_kept is None else f" (natives: {group.native_kept:.0%})"
            console.print(f"{name} phones: {group.kept:.0%} of {group.count} tokens heard as expected{natives}")


def _plot_coverage(selection: "Selection", path: Path) -> None:
    from matplotlib.figure import Figure

    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError("unknown_format", "Give --plot a name that ends in .png, .svg or .pdf.")
    figure = Figure(figsize=(7, 5), layout="constrained")
    gains, coverage = figure.subplots(2, sharex=True)
    places = range(1, len(selection.prompts) + 1)
    gains.plot(places, [prompt.new_triphones for prompt in selection.prompts])
    gains.set(ylabel="New triphones", ylim=(0, None))
    coverage.plot(places, [100 * prompt.coverage for prompt in selection.prompts])
    coverage.set(xlabel="Sentence", ylabel="Triphones covered (%)", ylim=(0, 100))
    with _writing(path):
        figure.savefig(path)
