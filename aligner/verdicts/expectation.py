"""A prompt's phones as arrays, each with the ways in which it may come out."""

from dataclasses import dataclass, replace

import numpy as np

from aligner.arrays import Flags, Floats, Ints
from aligner.phonetics import SILENCE
from aligner.prompt import Prompt, Pronunciation
from aligner.search import NO_UNIT, FrameScores, best_path, expand
from aligner.transcript_lattice import Choices, transcript_lattice
from aligner.verdicts.candidates import NOTHING, Candidates, candidates
from aligner.verdicts.native_rules import allowances
from aligner.verdicts.sounds import ANY_SPEECH, sound_set

_NATIVE_COST, _NATIVE_DELETION_COST = 1.0, 2.0
_VARIANT_BEAM = 150.0
# What tells these apart lies above 4 kHz.
_ALIKE_ON_THE_TELEPHONE = (("f", "θ", "s"), ("v", "ð", "z"))


@dataclass(frozen=True, slots=True, eq=False)
class Expectation:
    """A row is an expected phone, and the columns are those of `candidates`."""

    prompt: Prompt
    candidates: Candidates
    # Each phone's row in `candidates`, its own column, and its word.
    rows: Ints
    own: Ints
    word: Ints
    accepted: Flags
    log_priors: Floats
    # What natives may add, and the index of the phone that it would precede.
    additions: list[tuple[int, str]]

    @property
    def groups(self) -> Ints:
        """What may be skipped or paused between: words, or phones where no words are marked."""
        return self.word if self.prompt.has_word_marks else np.arange(len(self.word), dtype=np.int32)


def expectation(prompt: Prompt, priors: Floats, narrow_band: bool) -> Expectation:
    table, phones = candidates(prompt.language), prompt.phones
    nothing, each = table.column_of[NOTHING], np.arange(len(phones))
    rows = np.array([table.row_of[phone] for phone in phones], np.int32)
    # The network cannot hear a glottal stop, which so has no column of its own.
    own = np.array([table.column_of.get(phone, nothing) for phone in phones], np.int32)
    accepted, additions = np.zeros((len(phones), nothing + 1), np.bool_), list[tuple[int, str]]()
    words = [word.phones for word in prompt.words]
    for index, allowance in enumerate(allowances(prompt.language, words, prompt.has_word_marks)):
        for phone in allowance.instead:
            accepted[index, table.column_of[phone]] = True
        additions += [(index + 1, phone) for phone in dict.fromkeys(allowance.added)]
    for alike in _ALIKE_ON_THE_TELEPHONE if narrow_band else ():
        columns = [table.column_of[phone] for phone in alike]
        accepted[np.flatnonzero(np.isin(own, columns))[:, None], columns] = True
    # A doubled sound is said once, and held.
    accepted[:-1, nothing] |= own[:-1] == own[1:]
    accepted[each, own] = True
    log_priors = np.where(accepted, np.float32(-_NATIVE_COST), np.log(priors[rows] + np.float32(1e-9)))
    log_priors[accepted[:, nothing], nothing] = -_NATIVE_DELETION_COST
    log_priors[own == nothing] = -np.inf
    log_priors[each, own] = 0.0
    word = np.repeat(np.arange(len(words), dtype=np.int32), [len(phones) for phones in words])
    return Expectation(prompt, table, rows, own, word, accepted, log_priors, additions)


def with_likeliest_variants(prompt: Prompt, scores: FrameScores) -> Prompt:
    """Each word in the one of its pronunciations that is nearest to what was said."""
    if not any(word.variants for word in prompt.words):
        return prompt
    sounds = sound_set(prompt.language)

    def choices(_: int, phones: Pronunciation) -> list[Choices]:
        # Leaving phones out must be possible, or a skipped word would push all the later ones out of place.
        return [((sounds.unit_of[phone], 0.0), (NO_UNIT, -3.0)) for phone in phones]

    pauses = [(sounds.unit_of[SILENCE], 0.0), (sounds.unit_of[ANY_SPEECH], -7.0)]
    transcript = transcript_lattice(prompt, choices, pauses, variant_cost=1.0)
    path = best_path(expand(transcript.lattice, sounds.units), scores, _VARIANT_BEAM)
    taken = transcript.pronunciations(path, prompt)
    return replace(
        prompt, words=tuple(replace(w, phones=p, variants=()) for w, p in zip(prompt.words, taken, strict=True))
    )
