"""Step 2 on real speech, and its refinement against brute force."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from aligner.audio import decode
from aligner.boundaries import BoundaryAligner, network, refinement
from aligner.boundaries.partner_table import PartnerTable
from aligner.errors import InputError
from aligner.features import mel_power
from aligner.languages import languages
from aligner.model_files import SHIPPED_MODELS
from aligner.prompt import Prompt, Word
from aligner.recording import SAMPLE_RATE, Recording
from aligner.results import Branch
from aligner.samples import samples
from aligner.text import make_prompt

ALIGNER = BoundaryAligner()
PAIRS = ["fr-de", "fr-vi", "fr-zh", "fr-en", "de-fr", "de-en", "en-zh", "en-fr", "en-de", "en-vi"]


def clip(name):
    sample = samples()[name]
    return decode(sample.audio.read_bytes()).samples, make_prompt(sample.language, phones=sample.phones)


def place(audio, prompt, **options):
    return ALIGNER.place(Recording(audio), mel_power(audio), prompt, **options)


def times(placement):
    return np.array([(phone.start, phone.end) for phone in placement.phones])


def hush(seconds):
    return np.random.default_rng(0).normal(0, 1e-4, int(seconds * SAMPLE_RATE)).astype(np.float32)


def assert_in_order(placement, duration):
    flat = times(placement).ravel()
    assert flat[0] >= 0 and flat[-1] <= duration
    assert np.all(np.diff(flat) >= 0) and np.all(flat[1::2] > flat[::2])
    assert all(0 <= p.start_confidence <= 1 and 0 <= p.end_confidence <= 1 for p in placement.phones)


@pytest.mark.parametrize("name", samples())
def test_every_sample_is_placed_in_order_and_with_confidence(name):
    audio, prompt = clip(name)
    placement = place(audio, prompt)
    assert [phone.branch for phone in placement.phones] == [Branch(prompt.language, p) for p in prompt.phones]
    assert_in_order(placement, len(audio) / SAMPLE_RATE)
    assert np.mean([phone.start_confidence for phone in placement.phones]) > 0.7


def test_a_sibilant_lies_where_the_hiss_is():
    audio, prompt = clip("fr-merci")
    power = mel_power(audio)
    hiss = np.flatnonzero(power[:, 62:].sum(axis=1) > power[:, :62].sum(axis=1)) / 100
    start, end = times(place(audio, prompt))[prompt.phones.index("s")]
    assert start - 0.03 < hiss[0] < start + 0.04 and start < np.median(hiss) < end


def test_boundaries_follow_a_shift_smaller_than_a_frame():
    audio, prompt = clip("fr-numero")
    moved = times(place(np.concatenate([hush(0.504), audio]), prompt))
    still = times(place(np.concatenate([hush(0.5), audio]), prompt))
    assert np.median(moved - still) == pytest.approx(0.004, abs=0.001)


@pytest.mark.parametrize("gap", [hush(1.5), np.zeros(24_000, np.float32)], ids=["room", "digital zeros"])
@pytest.mark.parametrize("word_marks", [True, False])
def test_a_pause_belongs_to_no_phone(gap, word_marks):
    (first, start), (second, end) = clip("fr-merci"), clip("fr-salut")
    words = start.words + end.words if word_marks else (Word(start.phones + end.phones),)
    placed = times(place(np.concatenate([first, gap, second]), Prompt("fr", words, has_word_marks=word_marks)))
    assert placed[len(start.phones) - 1, 1] < len(first) / SAMPLE_RATE + 0.05
    assert placed[len(start.phones), 0] > len(first) / SAMPLE_RATE + 1.45


def test_a_long_recording_is_placed_like_its_parts():
    audio, prompt = clip("en-number")
    audio = np.concatenate([hush(0.2), audio, hush(0.2)])
    audio = audio[: len(audio) // 160 * 160]
    repeats = 1100 // len(prompt.phones)
    whole = times(place(np.tile(audio, repeats), replace(prompt, words=prompt.words * repeats)))
    parts = whole.reshape(repeats, -1, 2) - np.arange(repeats)[:, None, None] * len(audio) / SAMPLE_RATE
    assert np.mean(np.abs(parts - times(place(audio, prompt))) < 0.01) > 0.95


@pytest.mark.parametrize("frames", [1, 2, 11, 30])
def test_one_frame_a_phone_is_enough(frames):
    audio, prompt = clip("fr-numero")
    crowded = Prompt("fr", (Word(prompt.phones[:frames]),))
    assert_in_order(place(audio[8000 : 8000 + 160 * frames], crowded), frames / 100)
    with pytest.raises(InputError, match="too short"):
        place(audio[8000 : 8000 + 160 * frames - 1], crowded)


def test_a_wrong_transcript_still_gives_ordered_boundaries():
    audio, _ = clip("fr-salut")
    assert_in_order(place(audio, clip("fr-numero")[1], l1="zh"), len(audio) / SAMPLE_RATE)


def test_the_variant_that_was_said_is_taken():
    audio, prompt = clip("fr-salut")
    first = Word(("b", "ɔ̃", "ʒ", "u", "ʁ"), variants=(prompt.words[0].phones,))
    assert place(audio, replace(prompt, words=(first, *prompt.words[1:]))).pronunciations[0] == prompt.words[0].phones


def test_a_first_language_sound_takes_its_branch():
    audio, _ = clip("de-bruecke")
    prompt = make_prompt("fr", phones="b ʁ a k ə")
    assert place(audio, prompt, l1="de", partners={"a": ["ʏ"]}).phones[2].branch == Branch("de", "ʏ")
    for l1 in (None, "fr", "ja"):
        assert place(audio, prompt, l1=l1, partners={"a": ["ʏ"]}).phones[2].branch == Branch("fr", "a")


def test_a_foreign_phone_takes_the_first_languages_model_or_the_nearest():
    audio, german = clip("de-bruecke")
    prompt = replace(german, language="fr")
    assert place(audio, prompt, l1="de").phones[2].branch == Branch("de", "ʏ")
    assert place(audio, prompt).phones[2].branch == Branch("fr", "y")


@pytest.mark.parametrize("reading", [0, 1])
def test_windows_and_ignored_stretches_choose_between_two_readings(reading):
    audio, prompt = clip("fr-merci")
    alone, length = times(place(audio, prompt)), len(audio) / SAMPLE_RATE
    windows = [tuple(span) for span in alone + reading * length + 0.03]
    ignored = [((1 - reading) * length, (2 - reading) * length)]
    placed = times(place(np.tile(audio, 2), prompt, windows=windows, ignored=ignored))
    assert placed[1:-1] == pytest.approx(alone[1:-1] + reading * length, abs=0.02)


def test_free_recognition_agrees_with_the_forced_alignment_of_a_native():
    audio, prompt = clip("fr-responsable")
    reference, hypothesis = ALIGNER.recognise(Recording(audio), mel_power(audio), prompt)
    spoken = [phone for phone in reference if phone.language]
    assert tuple(phone.phone for phone in spoken) == prompt.phones
    assert all(before.end == after.start for before, after in pairwise(hypothesis))
    heard = [next(h.phone for h in hypothesis if h.end > (phone.start + phone.end) / 2) for phone in spoken]
    assert np.mean(np.array(heard) == prompt.phones) > 0.6


@pytest.mark.parametrize("pair", PAIRS)
def test_each_shipped_partner_table_names_real_models(pair):
    table = PartnerTable.load(SHIPPED_MODELS / pair / "partners.toml")
    assert f"{table.language}-{table.l1}" == pair and table.partners
    assert table.partners.keys() <= ALIGNER.models(table.language).states.keys()
    assert {name for beside in table.partners.values() for name in beside} <= ALIGNER.models(table.l1).states.keys()


@pytest.mark.parametrize("code", languages())
def test_shipped_models_have_the_papers_shape(code):
    models = ALIGNER.models(code)
    assert models.states.keys() == {"sil", *languages()[code].phones}
    assert (len(models.states["p"]), len(models.states["n"])) == (4, 3)
    assert set(np.diff(models.first_gaussian)[list(models.states["n"])]) == {2}
    assert models.version in (SHIPPED_MODELS / code / "MODEL_CARD.md").read_text("utf-8")


@pytest.mark.parametrize("seed", range(5))
def test_the_ordering_step_matches_brute_force(seed):
    random = np.random.default_rng(seed)
    odds, gaps = random.random((4, 6)) ** 4, random.integers(1, 4, 3).astype(np.int32) * network.STEPS
    expected = np.zeros_like(odds)
    for chosen in product(range(6), repeat=4):
        if np.all(np.diff(chosen) + gaps >= network.STEPS):
            expected[range(4), chosen] += odds[range(4), chosen].prod()
    assert refinement._in_order(odds, gaps) == pytest.approx(expected / expected.sum(axis=1, keepdims=True))
