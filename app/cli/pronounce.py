"""`saywell pronounce`: the phones that Saywell expects for a text."""

import json
from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def pronounce(
    text: Annotated[list[str], typer.Argument(help="A word or a sentence.", show_default=False)],
    language: Annotated[str, typer.Option("--language", "-l", help="fr, de or en.", show_default=False)],
    alphabet: Annotated[str, typer.Option(help="ipa, sampa, xsampa or arpabet.")] = "ipa",
    lexicon: Annotated[
        Path | None, typer.Option(help="A table of your own pronunciations, with the columns word and phones.")
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Print one line, to send as the field `phones`.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show the phones that are expected for a text, and the other forms that count as right."""
    from aligner.text import make_prompt, read_lexicon, spell

    own = read_lexicon(lexicon, language, alphabet) if lexicon else None
    prompt = make_prompt(language, text=" ".join(text), alphabet=alphabet, lexicon=own)
    forms = [
        [" ".join(spell(phone, prompt.alphabet, prompt.language) for phone in form) for form in (w.phones, *w.variants)]
        for w in prompt.words
    ]
    phones = " | ".join(usual for usual, *_ in forms)
    if as_json:
        words = [
            {"text": word.text, "offsets": word.offsets, "phones": usual, "variants": others, "guessed": word.guessed}
            for word, (usual, *others) in zip(prompt.words, forms, strict=True)
        ]
        document = {"language": prompt.language, "alphabet": prompt.alphabet, "phones": phones, "words": words}
        typer.echo(json.dumps(document, ensure_ascii=False, indent=2))
    elif plain:
        typer.echo(phones)
    else:
        width = max(len(word.text or "") for word in prompt.words)
        for word, (usual, *others) in zip(prompt.words, forms, strict=True):
            typer.echo(f"{word.text:{width}}  {usual}" + "  (guessed: in no dictionary)" * word.guessed)
            for other in others:
                typer.echo(f"{'':{width}}    or {other}")
