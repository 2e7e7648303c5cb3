import pytest

from aligner.languages import languages
from aligner.model_files import SHIPPED_MODELS
from aligner.verdicts.candidates import NOTHING, candidates, pair_priors
from aligner.verdicts.native_rules import allowances
from aligner.verdicts.tips import steps


def allowance(language, phones, index):
    return allowances(language, [tuple(word.split()) for word in phones.split("|")])[index]


@pytest.mark.parametrize(
    ("language", "phones", "index", "allowed"),
    [
        ("fr", "p ə t i", 1, NOTHING),
        ("fr", "l ɛ", 1, "e"),
        ("fr", "ʁ ɔ m ɑ̃", 1, "o"),
        ("fr", "b ʁ œ̃", 2, "ɛ̃"),
        ("de", "l eː b ə n", 3, NOTHING),
        ("de", "l eː b ə n", 4, "m"),
        ("de", "t yː ʁ", 2, "ɐ"),
        ("de", "ʔ a x t", 0, NOTHING),
        ("en", "w ɔ t ɚ", 2, "d"),
        ("en", "æ n d", 0, "ə"),
    ],
)
def test_what_natives_do_is_allowed(language, phones, index, allowed):
    assert allowed in allowance(language, phones, index).instead


@pytest.mark.parametrize(
    ("language", "phones", "index", "mistake"),
    [
        ("fr", "ʁ y", 1, "u"),
        ("de", "ʁ oː t", 0, NOTHING),
        ("en", "t aɪ m", 0, "d"),
        ("en", "b æ d | ɛ ɡ", 2, "t"),
        ("en", "θ ɪ ŋ k", 0, "s"),
    ],
)
def test_what_learners_do_is_not(language, phones, index, mistake):
    assert mistake not in allowance(language, phones, index).instead


def test_liaison_may_be_added_before_a_vowel_only():
    assert "z" in allowance("fr", "l e | a m i", 1).added
    assert "z" not in allowance("fr", "l e | p a", 1).added


@pytest.mark.parametrize("pair", [path.parent.name for path in SHIPPED_MODELS.glob("*/priors.toml")])
def test_priors_name_phones_that_can_be_heard(pair):
    language, l1 = pair.split("-")
    for phone, substitutes in pair_priors(language, l1).items():
        assert phone in candidates(language).row_of
        assert substitutes.keys() <= candidates(language).column_of.keys()


@pytest.mark.parametrize("language", ["fr", "de", "en"])
def test_every_mistake_has_a_tip(language):
    table = candidates(language)
    for phone in languages()[language].phones:
        others = [other for other in table.phones if table.column_of[other] != table.column_of.get(phone)]
        assert [other for other in (*others, None) if not steps(phone, other)] == [], phone


def test_a_tip_says_what_differs():
    assert steps("y", "u") == "push your tongue further forward, and keep your lips rounded"
    assert steps("z", "s") == "let your voice buzz all through it"
