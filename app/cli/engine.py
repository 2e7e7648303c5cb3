"""`saywell assess` and `saywell align`: the engine on files, with no server."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aligner.errors import InputError
from aligner.model_files import SHIPPED_MODELS
from aligner.results import FLAGGED, Assessment, Strictness
from app.cli.training import Alphabet, Models

if TYPE_CHECKING:
    from aligner.adaptation import Transform
    from aligner.prompt import Prompt

commands = typer.Typer()

Text = Annotated[str | None, typer.Option(help="What should be said. Default: the .lab or .txt beside the file.")]
Phones = Annotated[str | None, typer.Option(help="The expected phones, with | between words.")]
FirstLanguage = Annotated[str | None, typer.Option(help="The speaker's first language: de, fr, en, vi or zh.")]
TransformPath = Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="Made by saywell adapt.")]

_COLOURS = {"correct": "green", "accented": "yellow", "substituted": "red", "deleted": "red"}
_UNSCORED = {"no_speech": "No speech was heard.", "mismatch": "Something other than the prompt was said."}


@commands.command()
def assess(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A recording.")],
    language: Annotated[str, typer.Option("--language", "-l", help="fr, de or en.", show_default=False)],
    text: Text = None,
    phones: Phones = None,
    alphabet: Alphabet = "ipa",
    l1: FirstLanguage = None,
    strictness: Annotated[
        Strictness, typer.Option(help="lenient for beginners, strict for the advanced.")
    ] = "standard",
    transform: TransformPath = None,
    models: Models = SHIPPED_MODELS,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, as the service replies.")] = False,
) -> None:
    """Judge each phone of a recording."""
    from aligner import Engine, decode
    from aligner.files import read_bytes

    prompt, recording = _prompt(file, language, text, phones, alphabet), decode(read_bytes(file))
    result = Engine(models).assess(recording, prompt, l1=l1, strictness=strictness, transform=_transform(transform))
    if as_json:
        typer.echo(json.dumps(asdict(result), ensure_ascii=False, indent=2))
    else:
        _print_table(result)


@commands.command()
def align(
    path: Annotated[
        Path,
        typer.Argument(
            exists=True, help="A recording, a manifest, or a folder with a transcript beside each recording."
        ),
    ],
    language: Annotated[str | None, typer.Option("--language", "-l", help="fr, de or en.", show_default=False)] = None,
    out: Annotated[Path, typer.Option("--out", "-o", help="A folder; for one recording, a .TextGrid too.")] = Path(
        "aligned"
    ),
    text: Text = None,
    phones: Phones = None,
    alphabet: Alphabet = "ipa",
    l1: FirstLanguage = None,
    transform: TransformPath = None,
    models: Models = SHIPPED_MODELS,
    force: Annotated[bool, typer.Option("--force", help="Replace TextGrids that are already there.")] = False,
) -> None:
    """Write a TextGrid of words and phones for each recording."""
    from dataclasses import replace

    from rich.console import Console
    from rich.progress import track

    from aligner import Engine
    from aligner.corpus import Corpus, Entry, read_corpus
    from aligner.languages import target_language
    from aligner.text.alphabets import alphabet_named
    from aligner.textgrid import to_textgrid

    if path.is_dir() or path.suffix.lower() in (".jsonl", ".ndjson", ".json", ".csv", ".tsv"):
        if text or phones:
            raise InputError("bad_options", "--text and --phones are for one recording. Put a transcript beside each.")
        corpus, root = read_corpus(path, language, alphabet=alphabet), path if path.is_dir() else path.parent
        targets = [out / _inside(entry.audio, root).with_suffix(".TextGrid") for entry in corpus.entries]
    else:
        if language is None:
            raise InputError("unknown_language", "Name the recording's language with --language.")
        corpus = Corpus([Entry(path.stem, path, "", _prompt(path, language, text, phones, alphabet))])
        targets = [out if out.suffix.lower() == ".textgrid" else out / f"{path.stem}.TextGrid"]
    _check_free(targets, force)

    engine, adapted, problems, written = Engine(models), _transform(transform), list(corpus.skipped), 0
    work = list(zip(corpus.entries, targets, strict=True))
    for entry, target in track(work, "Aligning", console=Console(stderr=True), transient=True):
        try:
            prompt = replace(entry.prompt, alphabet=alphabet_named(alphabet, target_language(entry.prompt.language)))
            result = engine.align(entry.recording(), prompt, l1=l1 or entry.l1, transform=adapted)
        except InputError as error:
            problems.append(error.detail if str(entry.audio) in error.detail else f"{entry.audio}: {error.detail}")
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(to_textgrid(result), encoding="utf-8")
        written += 1
    for problem in problems:
        typer.echo(f"Not aligned: {problem}", err=True)
    if written:
        typer.echo(f"Wrote {targets[0]}" if len(targets) == 1 else f"Wrote {written} TextGrids in {out}")
    raise typer.Exit(1 if problems else 0)


def _prompt(audio: Path, language: str, text: str | None, phones: str | None, alphabet: str) -> "Prompt":
    from aligner import make_prompt
    from aligner.files import read_text

    if text is None and phones is None:
        beside = next((path for suffix in (".lab", ".txt") if (path := audio.with_suffix(suffix)).is_file()), None)
        if beside is None:
            raise InputError("empty_prompt", f"Give --text or --phones, or put {audio.stem}.txt beside the recording.")
        text = read_text(beside)
    return make_prompt(language, phones=phones, text=text, alphabet=alphabet)


def _transform(path: Path | None) -> "Transform | None":
    from aligner.adaptation import Transform

    return Transform.from_bytes(path.read_bytes()) if path else None


def _inside(audio: Path, root: Path) -> Path:
    """A manifest may name audio anywhere, but its TextGrids stay in the folder that was asked for."""
    return (
        audio.relative_to(root)
        if audio.is_relative_to(root) and ".." not in audio.parts[len(root.parts) :]
        else Path(audio.name)
    )


def _check_free(targets: list[Path], force: bool) -> None:
    seen: set[Path] = set()
    for target in targets:
        if target in seen:
            raise InputError("same_name", f"Two recordings would both be written to {target}. Rename one.")
        if target.exists() and not force:
            raise InputError("file_exists", f"{target} is there already. Choose another --out, or give --force.")
        seen.add(target)


def _print_table(result: Assessment) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text as Styled

    console = Console(markup=False, highlight=False, emoji=False)
    if result.scores is None:
        console.print(_UNSCORED[result.status])
    else:
        table = Table("word", "phone", "start", "end", "verdict", "score", "P(other)", "heard", box=box.SIMPLE_HEAD)
        for index, phone in enumerate(result.phones):
            opens_word = not index or result.phones[index - 1].word != phone.word
            table.add_row(
                result.words[phone.word].text if opens_word else "",
                phone.expected,
                *("" if time is None else f"{time:.3f}" for time in (phone.start, phone.end)),
                Styled(phone.verdict, _COLOURS[phone.verdict]),
                str(phone.score),
                f"{phone.substitution_confidence:.2f}",
                phone.heard[0].phone if phone.heard else "",
            )
        console.print(table)
        console.print(", ".join(f"{name} {score}" for name, score in asdict(result.scores).items()))
    for extra in result.insertions:
        console.print(f"Added at {extra.start:.2f} s ({extra.kind.replace('_', ' ')}): {' '.join(extra.phones)}")
    for tip in dict.fromkeys(phone.tip for phone in result.phones if phone.verdict in FLAGGED):
        console.print(f"Tip: {tip}")
    for warning in result.warnings:
        console.print(f"Warning: {warning.detail}")
