"""The engine on the bundled natives, whose speech or prompt is changed in known ways."""

import numpy as np
import pytest
import soxr

from aligner import Engine, InputError, decode, make_prompt
from aligner.recording import SAMPLE_RATE, Recording
from aligner.results import FLAGGED
from aligner.samples import samples

ENGINE = Engine()
NUMBER = "p l i z | tʃ ɛ k | ð ə | n ʌ m b ɚ | æ n d | d aɪ l | ə ɡ ɛ n"


def speech(name):
    return decode(samples()[name].audio.read_bytes()).samples


def assess(name, phones=None, audio=None, text=None, **options):
    sample = samples()[name]
    prompt = make_prompt(sample.language, phones=None if text else phones or sample.phones, text=text)
    return ENGINE.assess(Recording(np.float32(speech(name) if audio is None else audio)), prompt, **options)


def flagged(result):
    assert result.status == "scored"
    return [(index, phone.verdict) for index, phone in enumerate(result.phones) if phone.verdict in FLAGGED]


def between(name, start, end):
    return speech(name)[round(start * SAMPLE_RATE) : None if end is None else round(end * SAMPLE_RATE)]


def noise(samples, level):
    return np.random.default_rng(0).normal(0, level, samples)


@pytest.mark.parametrize("name", samples())
def test_a_native_reading_a_text_makes_no_mistake(name):
    text = samples()[name].text
    result = assess(name, text=text)
    assert (flagged(result), result.insertions) == ([], ())
    assert result.scores.overall >= 85
    assert all(text[word.char_start : word.char_end] == word.text for word in result.words)
    times = [time for phone in result.phones for time in (phone.start, phone.end)]
    assert times == sorted(times)


@pytest.mark.parametrize(
    ("name", "phones", "index", "heard"),
    [
        ("fr-salut", "s a l u | t u | l ə | m ɔ̃ d", 3, "y"),
        ("fr-merci", "m ɛ ʁ ʃ i", 3, "s"),
        ("de-bruecke", "b ʁ ʊ k ə", 2, "ʏ"),
        ("en-circuits", "ɔ l | θ ɝ k ə t s | ɑ ɹ | b ɪ z i | n aʊ", 2, "s"),
    ],
)
def test_one_wrong_phone_is_named_with_a_tip_and_leaves_its_neighbours_alone(name, phones, index, heard):
    result = assess(name, phones)
    assert flagged(result) == [(index, "substituted")]
    phone = result.phones[index]
    assert (phone.heard[0].phone, phone.substitution_confidence > 0.5, phone.score < 50) == (heard, True, True)
    assert f"rather than /{heard}/" in phone.tip


@pytest.mark.parametrize("l1", ["de", "en", "vi", "zh"])
def test_a_prior_does_not_outvote_clear_audio(l1):
    assert flagged(assess("fr-numero", l1=l1, priors={"y": {"u": 0.99}, "e": {"i": 0.99}})) == []


def test_a_dropped_final_consonant_is_deleted_and_has_no_times():
    result = assess("fr-merci", "m ɛ ʁ s i p")
    assert flagged(result) == [(5, "deleted")]
    assert (result.phones[5].start, result.phones[5].end, result.phones[5].heard) == (None, None, ())


def test_an_added_vowel_is_an_insertion():
    result = assess("fr-responsable", "l ə | ʁ ɛ s p ɔ̃ s b l | a | k i t e | l a | k ɔ̃ f e ʁ ɑ̃ s")
    assert flagged(result) == []
    assert [(extra.kind, extra.phones, extra.before) for extra in result.insertions] == [("phone", ("a",), 8)]


def test_a_skipped_word_lowers_completeness_and_troubles_no_other():
    result = assess("en-number", text="Please check the telephone number and dial again.")
    assert [word.text for word in result.words if word.skipped] == ["telephone"]
    assert {result.phones[index].word for index, _ in flagged(result)} == {3}
    assert 70 < result.scores.completeness < 85


@pytest.mark.parametrize(("kind", "phones"), [("repetition", 5), ("false_start", 2)])
def test_a_word_said_twice_and_a_false_start_are_told_apart(kind, phones):
    word = assess("en-number").phones[9:14]
    first = between("en-number", 0, word[phones - 1].end)
    audio = np.concatenate([first, noise(SAMPLE_RATE // 4, 1e-4), between("en-number", word[0].start, None)])
    result = assess("en-number", audio=audio)
    assert (flagged(result), [extra.kind for extra in result.insertions]) == ([], [kind])


@pytest.mark.parametrize("level", [0, 1e-4, 0.1])
def test_silence_and_noise_are_no_speech(level):
    result = assess("fr-salut", audio=noise(2 * SAMPLE_RATE, level))
    assert (result.status, result.scores, result.phones) == ("no_speech", None, ())


@pytest.mark.parametrize(("name", "other"), [("fr-lignes", "fr-numero"), ("en-leader", "en-number")])
def test_another_sentence_is_a_mismatch(name, other):
    assert assess(name, samples()[other].phones).status == "mismatch"


def test_a_reading_with_many_mistakes_is_still_scored():
    result = assess("en-number", "p ɹ i s | ʃ æ k | z ə | l ʌ m p ɚ | æ n d | t aɪ l | ə k ɛ n")
    assert len(flagged(result)) >= 5
    assert result.scores.overall < 70


def spoiled(fault):
    audio = speech("en-number")
    if fault == "noise":
        return Recording(np.float32(audio + noise(len(audio), audio.std() / 2)))
    if fault == "narrow_band":
        return Recording(soxr.resample(soxr.resample(audio, SAMPLE_RATE, 8000), 8000, SAMPLE_RATE))
    if fault == "clipping":
        return Recording(np.clip(8 * audio, -1, 1), float(np.mean(np.abs(8 * audio) > 1)))
    vowel = assess("en-number").phones[2]
    return Recording(between("en-number", (vowel.start + vowel.end) / 2, None))


@pytest.mark.parametrize("fault", ["noise", "narrow_band", "clipping", "cut_off_start"])
def test_a_fault_of_the_recording_is_a_warning_and_no_error_of_the_learner(fault):
    result = ENGINE.assess(spoiled(fault), make_prompt("en", phones=NUMBER))
    assert fault in [warning.code for warning in result.warnings]
    assert flagged(result) == []


def test_a_bang_far_louder_than_the_voice_spoils_no_verdict_and_no_distant_boundary():
    clean, audio = assess("en-number"), speech("en-number") / 100
    audio[16_000:19_000] += noise(3000, 0.3)
    result = assess("en-number", audio=audio)
    assert (flagged(result), [warning.code for warning in result.warnings]) == ([], ["noise"])
    shifts = [abs(a.end - b.end) for a, b in zip(clean.phones, result.phones, strict=True) if not 0.7 < a.end < 1.5]
    assert max(shifts) < 0.03


def test_strictness_moves_the_verdicts_and_not_the_confidence():
    phones = "p l ɪ z | tʃ æ k | d ə | n ɑ m b ɚ | ɛ n t | d aɪ l | ə ɡ ɪ n"
    lenient, strict = (assess("en-number", phones, strictness=level) for level in ("lenient", "strict"))
    assert [p.substitution_confidence for p in lenient.phones] == [p.substitution_confidence for p in strict.phones]
    right = [sum(phone.verdict == "correct" for phone in result.phones) for result in (lenient, strict)]
    assert right[0] > right[1]
    with pytest.raises(InputError, match="lenient, standard, strict"):
        assess("en-number", strictness="harsh")


def test_a_passage_longer_than_the_networks_window_is_judged_like_its_sentences():
    result = assess("en-number", " | ".join([NUMBER] * 12), np.tile(speech("en-number"), 12))
    assert (flagged(result), result.insertions) == ([], ())
