import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aligner import InputError, make_prompt
from aligner.languages import languages
from aligner.limits import MAX_PHONES
from aligner.text import read_phone, spell

ALPHABETS = [(code, alphabet) for code in ("fr", "de", "en") for alphabet in ("ipa", "sampa", "xsampa")]
ALPHABETS.append(("en", "arpabet"))


def read(language, phones, alphabet="ipa"):
    return " | ".join(" ".join(word.phones) for word in make_prompt(language, phones=phones, alphabet=alphabet).words)


def refusal(language, **fields):
    with pytest.raises(InputError) as caught:
        make_prompt(language, **fields)
    return caught.value


@pytest.mark.parametrize(
    ("language", "typed", "expected"),
    [
        ("fr", "b ɔ̃ ʒ u ʁ | m a d a m", "b ɔ̃ ʒ u ʁ | m a d a m"),
        ("fr", "/bɔ̃.ˈʒuʁ/", "b ɔ̃ ʒ u ʁ"),
        ("fr", "[bõʒuːʀ madam]", "b ɔ̃ ʒ u ʁ | m a d a m"),
        ("fr", "\\ɡʁɑ̃\\", "ɡ ʁ ɑ̃"),
        ("fr", "g r ã", "ɡ ʁ ɑ̃"),
        ("fr", "pɑ:t", "p a t"),
        ("fr", "le.z‿a.mi", "l e z | a m i"),
        ("fr", "ɛ̃‿n‿ami", "ɛ̃ n | a m i"),
        ("fr", "p(ə)ti", "p ə t i"),
        ("fr", "\ufeffʁ\u00a0y\u202f|\u00a0d\tə\r\n", "ʁ y | d ə"),
        ("fr", "| ʁ y || d ə |", "ʁ y | d ə"),
        ("fr", "mε̃", "m ɛ̃"),
        ("de", "ˈt͡svaɪ̯", "ts v aɪ"),
        ("de", "t s v aɪ", "t s v aɪ"),
        ("de", "ˈhɔɪ̯tə", "h ɔʏ t ə"),
        ("de", "ˈhɔʏ̯tə", "h ɔʏ t ə"),
        ("de", "'ha:bn̩", "h aː b n"),
        ("de", "ʔɪç", "ʔ ɪ ç"),
        ("de", "uːɐ̯", "uː ɐ"),
        ("de", "baχ", "b a x"),
        ("de", "naˈt͡si̯oːn", "n a ts j oː n"),
        ("de", "ro:t", "ʁ oː t"),
        ("en", "/həˈloʊ ˈwɝld/", "h ə l oʊ | w ɝ l d"),
        ("en", "həˈləʊ wɜːld", "h ə l oʊ | w ɝ l d"),
        ("en", "ˈt͡ʃiːz", "tʃ i z"),
        ("en", "red", "ɹ ɛ d"),
        ("en", "ˈwɔːt̬ɚ", "w ɔ t ɚ"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_ipa_as_dictionaries_and_keyboards_write_it(language, typed, expected, form):
    assert read(language, unicodedata.normalize(form, typed)) == expected


@pytest.mark.parametrize(
    ("language", "alphabet", "typed", "expected"),
    [
        ("fr", "sampa", "b o~ Z u R | 9~ | H i t", "b ɔ̃ ʒ u ʁ | œ̃ | ɥ i t"),
        ("fr", "X-SAMPA", "bO~ZuR", "b ɔ̃ ʒ u ʁ"),
        ("de", "sampa", '"?aI.n@ hOY6 pfe:6t ha:b=n', "ʔ aɪ n ə | h ɔʏ ɐ | pf eː ɐ t | h aː b n"),
        ("de", "xsampa", "t_sv2:lf IC", "ts v øː l f | ɪ ç"),
        ("en", "sampa", 'h@"l@U r{t', "h ə l oʊ | ɹ æ t"),
        ("en", "xsampa", "b 3` d | r\\ { t", "b ɝ d | ɹ æ t"),
        ("en", "arpabet", "HH AH0 L OW1 | W ER1 L D", "h ə l oʊ | w ɝ l d"),
        ("en", "ARPAbet", "k ah t er0", "k ʌ t ɚ"),
    ],
)
def test_other_alphabets(language, alphabet, typed, expected):
    assert read(language, typed, alphabet) == expected


@pytest.mark.parametrize(("language", "alphabet"), ALPHABETS)
def test_every_phone_comes_back_from_its_spelling(language, alphabet):
    inventory = languages()[language].phones
    assert (
        make_prompt(
            language, phones=" ".join(spell(p, alphabet, language) for p in inventory), alphabet=alphabet
        ).phones
        == inventory
    )
    for phone in (*inventory, "tɕʰ"):
        assert read_phone(spell(phone, alphabet, language), alphabet, language) == phone


def test_arpabet_keeps_its_stress_digits():
    assert make_prompt("en", phones="K AE1 T", alphabet="arpabet").words[0].spellings == ("K", "AE1", "T")


def test_word_marks_are_noticed():
    assert make_prompt("fr", phones="ʁ y | d ə").has_word_marks
    assert not make_prompt("fr", phones="ʁ y d ə").has_word_marks


def test_an_unknown_symbol_is_named_with_its_position_and_neighbours():
    error = refusal("fr", phones="b ɔ̃ | θ u ʁ")
    assert error.code == "unknown_phone"
    assert "'θ' at position 3" in error.detail
    assert {"f", "s"} <= set(error.detail.split("are: ")[1].rstrip(".").split())


def test_the_wrong_alphabet_is_pointed_out():
    assert "written in arpabet" in refusal("en", phones="K AE1 T").detail
    assert "written in sampa" in refusal("fr", phones="b o~ Z u R").detail


@pytest.mark.parametrize(
    ("language", "fields", "code"),
    [
        ("es", {"phones": "a"}, "unknown_language"),
        ("zh", {"phones": "a"}, "unknown_language"),
        ("fr", {"phones": "a", "alphabet": "pinyin"}, "unknown_alphabet"),
        ("fr", {"phones": "AA", "alphabet": "arpabet"}, "unknown_alphabet"),
        ("fr", {}, "empty_prompt"),
        ("fr", {"phones": " ", "text": " "}, "empty_prompt"),
        ("fr", {"phones": "/ | /"}, "empty_prompt"),
        ("fr", {"phones": "a " * (MAX_PHONES + 1)}, "too_many_phones"),
        ("fr", {"phones": " " * 10**6 + "a"}, "too_many_phones"),
        ("fr", {"text": "999 " * 2000}, "too_many_phones"),
    ],
)
def test_bad_input_has_a_stable_code(language, fields, code):
    assert refusal(language, **fields).code == code


def test_the_limit_itself_is_allowed():
    assert len(make_prompt("fr-CA", phones="a " * MAX_PHONES).phones) == MAX_PHONES


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(ALPHABETS), st.text() | st.text("aɛɔʁtsʃEOAH019~:ː|‿ ._=\\\u0303\u0361"))
def test_any_typing_gives_phones_of_the_language_or_a_clear_error(setting, typed):
    language, alphabet = setting
    try:
        prompt = make_prompt(language, phones=typed, alphabet=alphabet)
    except InputError as error:
        assert error.code in ("unknown_phone", "empty_prompt")
    else:
        assert set(prompt.phones) <= set(languages()[language].phones)
        assert all(len(word.phones) == len(word.spellings) > 0 for word in prompt.words)
