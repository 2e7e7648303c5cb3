"""A trained language's folder: its models, and a card that says how they were made."""

from collections.abc import Mapping
from pathlib import Path

from aligner.hmm import FILE_NAME, PhoneModels
from aligner.languages import Language
from aligner.phonetics import SILENCE
from aligner.training.gmm import Recipe
from aligner.training.pipeline import Speech, hours_by_corpus

CARD_NAME = "MODEL_CARD.md"


def save_with_card(
    folder: Path,
    language: Language,
    models: PhoneModels,
    speech: Speech,
    recipe: Recipe,
    credits: Mapping[str, str],
    figures: str = "",
) -> None:
    """`credits` says who made each corpus and under what licence."""
    folder.mkdir(parents=True, exist_ok=True)
    models.save(folder / FILE_NAME)
    sizes, owners = hours_by_corpus(speech.utterances), {phone for phone, _ in models.owners}
    borrowed = [phone for phone in models.states if phone not in owners and phone not in language.compounds]
    placed = sum(utterance.id in speech.spans for utterance in speech.utterances)
    lines = [
        f"# {language.name} phone models",
        "",
        f"`{FILE_NAME}`, version {models.version}: GMM-HMMs on MFCC for {len(models.states.keys() - {SILENCE})} phones "
        "and silence. They place boundaries; they do not judge pronunciation.",
        "",
        "## Speech",
        "",
        f"{sum(hours for hours, _ in sizes.values()):.2f} hours in {len(speech.utterances):,} utterances, "
        "after cutting and after dropping those whose transcript does not fit.",
        "",
        "| Corpus | Hours | Speakers, or recordings where none is named | Credit and licence |",
        "| --- | --- | --- | --- |",
        *(
            f"| {corpus or 'unnamed'} | {hours:.2f} | {speakers} | {credits.get(corpus, 'not recorded')} |"
            for corpus, (hours, speakers) in sizes.items()
        ),
        "",
        "## Recipe",
        "",
        f"- States: 3 a phone, {recipe.stop_states} for a stop's closure and burst.",
        f"- Gaussians a state: {recipe.gaussians}, and {recipe.silence_gaussians} for silence.",
        f"- {len(recipe.sizes)} passes of Viterbi re-estimation from a flat start, with mixture splitting.",
        f"- {placed:,} utterances were held to known boundaries: the corpus's own, or else the boundary network's.",
        *(
            [f"- Too rare to train, and so sharing the nearest phone's model: {' '.join(borrowed)}."]
            if borrowed
            else []
        ),
        *(["", "## Figures", "", figures] if figures else []),
    ]
    (folder / CARD_NAME).write_text("\n".join(lines) + "\n", encoding="utf-8")
