import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aligner.confusions import (
    NOTHING,
    Sound,
    add_up,
    confusion_report,
    lexicon_lines,
    propose_variants,
    substitution_priors,
    time_tally,
)
from aligner.results import TimedPhone


def timed(*stretches):
    """`("a", "fr", 10)` is ten frames of French /a/."""
    phones, frame = [], 0
    for phone, language, frames in stretches:
        phones.append(TimedPhone(phone, language, frame * 0.01, (frame + frames) * 0.01))
        frame += frames
    return phones


def fr(phone):
    return Sound(phone, "fr")


def test_the_papers_example_shares_a_nasal_vowel_in_halves():
    tally = time_tally(timed(("ɛ̃", "fr", 10)), timed(("ɛ", "fr", 5), ("n", "vi", 5)))
    assert tally == pytest.approx({("ɛ̃", fr("ɛ")): 0.5, ("ɛ̃", Sound("n", "vi")): 0.5})


def test_under_a_fifth_is_not_counted_and_exactly_a_fifth_is():
    reference = timed(("sil", None, 7), ("a", "fr", 10))
    hypothesis = timed(("p", "fr", 8), ("a", "fr", 7), ("sil", None, 2))
    assert time_tally(reference, hypothesis) == pytest.approx({("a", fr("a")): 7 / 9, ("a", NOTHING): 2 / 9})


def test_a_phone_that_both_languages_have_keeps_a_column_in_each():
    tally = time_tally(timed(("a", "fr", 10)), timed(("a", "fr", 4), ("a", "zh", 6)))
    (row,) = confusion_report(tally, "fr", "zh").phones
    assert [(cell.phone, cell.language, cell.share) for cell in row.likeliest] == [("a", "zh", 0.6), ("a", "fr", 0.4)]
    assert (row.kept, row.substitutes) == (1, ())


stretches = st.lists(st.tuples(st.sampled_from("aiu"), st.just("fr"), st.integers(1, 12)), min_size=1, max_size=12)


@given(stretches, stretches)
@settings(derandomize=True, max_examples=60, deadline=None)
def test_scoring_agrees_with_counting_frames(reference, hypothesis):
    frames = [index for index, (*_, length) in enumerate(hypothesis) for _ in range(length)]
    expected, start = [], 0
    for phone, _, length in reference:
        own = frames[start : start + length]
        counted = [index for index in own if 5 * own.count(index) >= length]
        expected += [{(phone, fr(hypothesis[index][0])): 1 / len(counted)} for index in counted]
        start += length
    assert time_tally(timed(*reference), timed(*hypothesis)) == pytest.approx(add_up(expected))


LEARNERS = {
    ("y", fr("y")): 10.0, ("y", fr("u")): 20.0, ("y", fr("i")): 1.0,
    ("u", fr("u")): 5.0, ("u", Sound("uː", "de")): 15.0,
    ("ɑ̃", fr("ɑ̃")): 4.0, ("ɑ̃", fr("a")): 6.0, ("ɑ̃", fr("ɔ̃")): 5.0, ("ɑ̃", fr("ŋ")): 3.0, ("ɑ̃", NOTHING): 2.0,
    ("e", fr("e")): 60.0, ("e", fr("ɛ")): 40.0,
    ("ʒ", fr("ʃ")): 2.0,
}  # fmt: skip
NATIVES = {("y", fr("y")): 100.0, ("ɑ̃", fr("ɑ̃")): 90.0, ("ɑ̃", fr("a")): 10.0, ("e", fr("e")): 6.0, ("e", fr("ɛ")): 4.0}


def test_report():
    report = confusion_report(LEARNERS, "fr", "de", NATIVES)
    by_phone = {row.phone: row for row in report.phones}
    assert [(found.expected, found.heard) for found in report.frequent] == [
        ("e", "ɛ"), ("y", "u"), ("ɑ̃", "a"), ("ɑ̃", "ɔ̃"), ("ɑ̃", "ŋ"), ("ʒ", "ʃ"),
    ]  # fmt: skip
    assert report.hard == ("ɑ̃",)
    assert report.new.phones == ("ɑ̃",)
    assert (report.new.kept, report.new.native_kept) == (0.2, 0.9)
    assert by_phone["u"].kept == 1, "German uː is no substitute for French u"
    assert [(found.heard, found.count) for found in by_phone["y"].substitutes] == [("u", 20), ("i", 1)]
    assert by_phone["y"].count == 31


def test_an_unknown_first_language_splits_nothing():
    report = confusion_report(LEARNERS, "fr", "ko")
    assert (report.similar, report.new) == (None, None)


def test_variants_need_evidence_beyond_what_natives_do():
    priors = substitution_priors(propose_variants(LEARNERS, "fr", NATIVES))
    assert priors["y"] == {"u": pytest.approx(20 / 41, abs=1e-4)}
    assert "e" not in priors, "natives do it as often"
    assert "ʒ" not in priors, "two tokens are no pattern"


def test_the_right_phone_stays_the_likeliest():
    (variant,) = propose_variants({("y", fr("u")): 500.0}, "fr")
    assert variant.prior == 0.5


def test_lexicon():
    variants = propose_variants({("y", fr("u")): 10.0, ("y", fr("y")): 30.0}, "fr")
    assert "".join(lexicon_lines({"rue": ("ʁ", "y"), "a": ("a",)}, variants)) == (
        "a\t1.00\ta\nrue\t1.00\tʁ y\nrue\t0.25\tʁ u\n"
    )
