"""Comparing two folders of TextGrids."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from aligner.comparison.shifts import Comparison, Segment
from aligner.corpus import files_under, speaker_of
from aligner.errors import InputError
from aligner.languages import languages, target_language
from aligner.phonetics import articulations
from aligner.text.alphabets import alphabet_named, read_phones
from aligner.textgrid import phone_tier, read_textgrid


@dataclass(frozen=True, slots=True)
class Side:
    """A folder of TextGrids, or one TextGrid, and how to read it."""

    path: Path
    alphabet: str = "ipa"
    tier: str | None = None

    def files(self) -> dict[str, Path]:
        if self.path.is_file():
            return {"": self.path}
        grids = (path for path in files_under(self.path) if path.suffix.lower() == ".textgrid")
        if found := {path.relative_to(self.path).with_suffix("").as_posix(): path for path in grids}:
            return found
        raise InputError("no_textgrids", f"There is no TextGrid in {self.path}.")


@dataclass(slots=True)
class FolderComparison:
    comparison: Comparison = field(default_factory=Comparison)
    without_partner: list[Path] = field(default_factory=list)
    # Labels that are no phone of their side's alphabet. They are compared as they are written.
    unread_labels: Counter[str] = field(default_factory=Counter)


def compare_folders(reference: Side, hypothesis: Side, language: str | None = None) -> FolderComparison:
    """Files are paired by their paths below the folders or, where that finds none, by their names alone."""
    result, codes = FolderComparison(), (target_language(language).code,) if language else tuple(languages())
    for side in (reference, hypothesis):
        alphabet_named(side.alphabet, languages()[codes[0] if language else "en"])

    def labelling(side: Side, path: Path) -> list[Segment]:
        segments = []
        for start, end, label in phone_tier(read_textgrid(path), str(path), side.tier):
            phone = _in_ipa(label, side.alphabet, codes)
            result.unread_labels.update([] if phone else [label])
            segments.append(Segment(phone or label, start, end))
        return segments

    references, hypotheses = reference.files(), hypothesis.files()
    if not references.keys() & hypotheses.keys():
        references, hypotheses = _by_name(references), _by_name(hypotheses)
    for name, path in references.items():
        if other := hypotheses.get(name):
            speaker = speaker_of(path, reference.path) if reference.path.is_dir() else ""
            result.comparison.add(name, speaker, labelling(reference, path), labelling(hypothesis, other))
    unpaired = references.keys() ^ hypotheses.keys()
    result.without_partner = [path for name, path in (references | hypotheses).items() if name in unpaired]
    if not result.comparison.shifts:
        cause = "share no boundary" if result.comparison.recordings else "have no TextGrids of the same name"
        raise InputError("nothing_to_compare", f"{reference.path} and {hypothesis.path} {cause}.")
    return result


def _by_name(files: dict[str, Path]) -> dict[str, Path]:
    named = {path.stem: path for path in files.values()}
    return named if len(named) == len(files) else files


@lru_cache(maxsize=4096)
def _in_ipa(label: str, alphabet: str, codes: tuple[str, ...]) -> str | None:
    if alphabet == "ipa" and len(codes) > 1 and label in articulations():
        return label
    for language in (languages()[code] for code in codes):
        try:
            words = read_phones(label, language, alphabet_named(alphabet, language))
        except InputError:
            continue
        if len(phones := [phone for word in words for phone in word.phones]) == 1:
            return phones[0]
    return None
