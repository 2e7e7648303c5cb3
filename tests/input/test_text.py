import re
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import espeakng_loader
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aligner import InputError, make_prompt
from aligner.languages import languages
from aligner.phonetics import articulations
from aligner.samples import samples
from aligner.text import lexicon_key, pronounce, spell_out, transcribe
from aligner.text.dictionary import dictionary
from aligner.text.guessing import sound_out
from aligner.text.tables import reading_table

TARGETS = ("fr", "de", "en")


def usual(language, text, **fields):
    return " ".join("".join(word.phones) for word in make_prompt(language, text=text, **fields).words)


def forms(language, text, index=0, **fields):
    word = make_prompt(language, text=text, **fields).words[index]
    return ["".join(form) for form in (word.phones, *word.variants)]


def allows(language, written, said):
    """Whether the usual pronunciation of `said` is one way through the words of `written`."""
    words = make_prompt(language, text=written).words
    pattern = "".join(f"(?:{'|'.join(''.join(form) for form in (w.phones, *w.variants))})" for w in words)
    return bool(re.fullmatch(pattern, usual(language, said).replace(" ", "")))


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("fr", "Les amis, les héros et un homme.", "lez ami le eʁo e œ̃n ɔm"),
        ("fr", "six enfants, six chats, six", "siz ɑ̃fɑ̃ si ʃa sis"),
        ("fr", "neuf ans, un bon ami", "nœv ɑ̃ œ̃ bɔn ami"),
        ("fr", "soixante-dix ans", "swasɑ̃tdiz ɑ̃"),
        ("fr", "A-t-il dit : « allez-y » ?", "atil di alezi"),
        ("fr", "C’est l’école jusqu'à l' hiver", "sɛ lekɔl ʒyska l ivɛʁ"),
        ("fr", "Etat, cœur, coeur, numero", "eta kœʁ kœʁ nymeʁo"),
        ("fr", "vrai ou faux, le premier marin", "vʁɛ u fo lə pʁəmje maʁɛ̃"),
        ("fr", "la SNCF", "la ɛsɛnseɛf"),
        ("de", "Straße, STRASSE, schoen, daß", "ʃtʁaːsə ʃtʁaːsə ʃøːn das"),
        ("de", "Seine Frau kennt den Weg.", "zaɪnə fʁaʊ kɛnt deːn veːk"),
        ("de", "Gerichtsbezirk", "ɡəʁɪçtsbətsɪʁk"),
        ("de", "Beamter", "bəamtɐ"),
        ("de", "schon schön", "ʃoːn ʃøːn"),
        ("en", "Don’t say “well-known”!", "doʊnt seɪ wɛlnoʊn"),
        ("en", "the FBI", "ðə ɛfbiaɪ"),
        ("en", "IT IS US", "ɪt ɪz ʌs"),
        ("en", "co\u00adoperate ｃａｔ", "koʊɑpɚeɪt kæt"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_the_usual_reading_comes_first(language, text, expected, form):
    assert usual(language, unicodedata.normalize(form, text)) == expected


@pytest.mark.parametrize(
    ("language", "text", "right", "wrong"),
    [
        ("fr", "couvent", ["kuv", "kuvɑ̃"], []),
        ("fr", "pas encore", ["pa", "paz"], []),
        ("fr", "pas, encore", ["pa"], ["paz"]),
        ("fr", "et alors", ["e"], ["et"]),
        ("fr", "maison ancienne", ["mezɔ̃"], ["mezɔ̃n"]),
        ("fr", "les onze", ["le"], ["lez"]),
        ("fr", "petit", ["pəti", "pti"], ["pətit"]),
        ("fr", "votre", ["vɔtʁ", "vɔtʁə"], []),
        ("fr", "ELEVE", ["elɛv", "eləve"], []),
        ("fr", "mange", ["mɑ̃ʒ"], ["mɑ̃ʒe"]),
        ("de", "wenig", ["veːnɪç", "veːnɪk"], []),
        ("de", "Musik", ["muːziːk", "mʊziːk"], []),
        ("de", "sagen", ["zaːɡən", "zaːɡn"], []),
        ("de", "weg", ["vɛk"], ["veːk"]),
        ("de", "Europa", ["ɔʏʁoːpa"], ["ɔʏʁoːpas"]),
        ("en", "read", ["ɹɛd", "ɹid"], []),
        ("en", "tomato", ["təmeɪtoʊ", "təmɑtoʊ"], []),
        ("en", "US troops", ["ʌs", "juɛs"], []),
    ],
)
def test_variants_hold_what_natives_say_and_no_more(language, text, right, wrong):
    found = set(forms(language, text))
    assert found >= set(right)
    assert not found & set(wrong)


@pytest.mark.parametrize(
    ("language", "written", "spoken", "others"),
    [
        ("fr", "71", "soixante et onze", ["septante et un"]),
        ("fr", "1 000 000", "un million", []),
        ("fr", "1789", "mille sept cent quatre-vingt-neuf", ["dix-sept cent quatre-vingt-neuf"]),
        ("fr", "3,14", "trois virgule quatorze", ["trois virgule un quatre"]),
        ("fr", "-5 °C", "moins cinq degrés", []),
        ("fr", "01/05/2024", "premier mai deux mille vingt-quatre", []),
        ("fr", "8h30", "huit heures trente", ["huit heures et demie"]),
        ("fr", "1 h 45", "une heure quarante-cinq", ["deux heures moins le quart"]),
        ("fr", "3,50\u00a0€", "trois euros cinquante", []),
        ("fr", "1 €", "un euro", []),
        ("fr", "le XIXe siècle", "le dix-neuvième siècle", []),
        ("fr", "la 1re, le 80e", "la première, le quatre-vingtième", []),
        ("fr", "Louis XIV", "Louis quatorze", []),
        ("fr", "M. et Mme Durand", "monsieur et madame Durand", []),
        ("fr", "Le ciel, Ce soir", "Le ciel, Ce soir", []),
        ("de", "1963", "neunzehn hundert dreiundsechzig", []),
        ("de", "1.101", "ein tausend ein hundert eins", ["tausend ein hundert eins"]),
        ("de", "am 3. Mai", "am dritten Mai", []),
        ("de", "der 3. Mai", "der dritte Mai", []),
        ("de", "Es sind 3.", "Es sind drei.", []),
        ("de", "24.12.2024", "vierundzwanzigster Dezember zwei tausend vierundzwanzig", []),
        ("de", "8:30 Uhr", "acht Uhr dreißig", ["halb neun"]),
        ("de", "1 Uhr", "ein Uhr", []),
        ("de", "1,50 €", "ein Euro fünfzig", []),
        ("de", "z.B. Dr. Weber", "zum Beispiel Doktor Weber", []),
        ("de", "Ludwig XIV.", "Ludwig der vierzehnte", []),
        ("en", "1,250", "one thousand two hundred and fifty", ["one thousand two hundred fifty"]),
        ("en", "1905", "nineteen oh five", []),
        ("en", "the 1990s", "the nineteen nineties", []),
        ("en", "May 3", "May third", ["May the third"]),
        ("en", "03/04/2024", "March fourth twenty twenty four", ["the third of April twenty twenty four"]),
        ("en", "8:05 pm", "eight oh five p m", ["five past eight p m"]),
        ("en", "$3.50", "three dollars fifty", ["three dollars and fifty cents"]),
        ("en", "£1", "one pound", []),
        ("en", "$5 million", "five million dollars", []),
        ("en", "21st", "twenty first", []),
        ("en", "Dr. Smith & Mr Jones", "doctor Smith and mister Jones", []),
        ("en", "007", "zero zero seven", ["oh oh seven"]),
        ("en", "50%", "fifty percent", []),
    ],
)
def test_numbers_dates_times_amounts_and_abbreviations(language, written, spoken, others):
    assert spell_out(written, language) == spoken
    for reading in (spoken, *others):
        assert allows(language, written, reading), reading


def test_offsets_point_into_the_text_as_it_was_sent():
    text = unicodedata.normalize("NFD", "😀 « L’été » coûte 3,50\u202f€, dit-il.")
    words = make_prompt("fr", text=text).words
    assert [text[slice(*word.offsets)] for word in words] == [word.text for word in words]
    assert [unicodedata.normalize("NFC", w.text) for w in words] == ["L’été", "coûte", "3,50\u202f€", "dit-il"]


def test_an_unknown_name_is_guessed_and_marked():
    known, name = make_prompt("fr", text="Bonjour Zorglave").words
    assert (known.guessed, name.guessed, "".join(name.phones)) == (False, True, "zɔʁɡlav")


def test_another_script_is_named_with_its_position():
    with pytest.raises(InputError, match="'Привет' at character 7") as caught:
        make_prompt("en", text="Hello Привет")
    assert caught.value.code == "unreadable_text"


def test_a_lexicon_replaces_the_dictionary_wherever_the_word_stands():
    lexicon = {lexicon_key("Anvers"): [("ɑ̃", "v", "ɛ", "ʁ", "s")], lexicon_key("Dr"): [("d", "e")]}
    assert forms("fr", "ANVERS", lexicon=lexicon) == ["ɑ̃vɛʁs"]
    assert usual("fr", "d’Anvers, Paris-Anvers, Dr", lexicon=lexicon) == "dɑ̃vɛʁs paʁizɑ̃vɛʁs de"
    assert usual("en", "Niamh's", lexicon={"niamh": [("n", "i", "v")]}) == "nivz"
    with pytest.raises(InputError, match="entry for 'Anvers'"):
        make_prompt("fr", text="Anvers", lexicon={"anvers": [("θ",)]})


@pytest.mark.parametrize(
    ("phones", "text", "expected"),
    [
        ("ʁ y", "Rue.", [("Rue", "ʁy")]),
        ("l a | ʁ y", "la rue", [("la", "la"), ("rue", "ʁy")]),
        (
            "ʒ e u v ɛ ʁ l a p ɔ ʁ t",
            "J'ai ouvert la porte",
            [("J'ai", "ʒe"), ("ouvert", "uvɛʁ"), ("la", "la"), ("porte", "pɔʁt")],
        ),
        ("ʒ | e | f ɛ̃", "J'ai faim", [("J'", "ʒ"), ("ai", "e"), ("faim", "fɛ̃")]),
        ("l e z a m i | s ɔ̃ | l a", "Les amis sont là", [("Les amis", "lezami"), ("sont", "sɔ̃"), ("là", "la")]),
        ("d i | ø ʁ o", "10 €", [("10", "di"), ("€", "øʁo")]),
        ("ʁ y", "bonjour madame", [("bonjour madame", "ʁy")]),
        ("ʁ y | a | o", "日本", [(None, "ʁy"), (None, "a"), (None, "o")]),
    ],
)
def test_text_beside_phones_names_the_words(phones, text, expected):
    words = make_prompt("fr", phones=phones, text=text).words
    assert [(word.text, "".join(word.phones)) for word in words] == expected
    assert not any(word.variants for word in words)


WRITTEN = "les amis l' - ' ’ 1 23 1963 0 , . : / h € $ % XIV I e er M. z. B. a-t-il Weg ß é \u0301 ½ ² ٣ 😀 st pm dix"
TEXTS = st.text() | st.lists(st.sampled_from([*WRITTEN.split(), *"  \n"]), max_size=12).map("".join)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.sampled_from(TARGETS), TEXTS)
def test_any_text_gives_phones_of_the_language_or_a_clear_error(language, text):
    try:
        words = make_prompt(language, text=text).words
    except InputError as error:
        assert error.code in ("unreadable_text", "empty_prompt")
        return
    for word in words:
        assert text[slice(*word.offsets)] == word.text
        for form in (word.phones, *word.variants):
            assert form
            assert set(form) <= set(languages()[language].phones) - {"ʔ"}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["l", "e", "z", "a", "m", "i", "|"]), max_size=14), TEXTS)
def test_text_never_changes_the_phones_beside_it(symbols, text):
    phones = " ".join(["a", *symbols])
    assert make_prompt("fr", phones=phones, text=text).phones == make_prompt("fr", phones=phones).phones


@pytest.mark.parametrize("language", TARGETS)
def test_the_tables_hold_only_phones_of_the_language(language):
    table = reading_table(language)
    for word in (*table["words"], *table["letters"], *table["abbreviations"], *table["symbols"]):
        assert {phone for form in pronounce(word, language) for phone in form} <= set(languages()[language].phones)
        assert pronounce(word, language), word


@pytest.mark.parametrize("language", TARGETS)
def test_a_dictionary_is_searched_to_both_ends(language):
    lines = dictionary(language)._lines.decode().splitlines()
    for line in (*lines[1:3], *lines[::5003][1:], *lines[-2:]):
        assert dictionary(language).entries(line.split("\t")[0])
    assert not dictionary(language).entries("zzzzzz") | dictionary(language).entries("")


def test_threads_do_not_mix_espeaks_voices():
    jobs = [(word, language) for word in ("zorglub", "schrumpel", "thwackle") for language in TARGETS] * 10
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda job: sound_out(*job), jobs)) == [sound_out(*job) for job in jobs]


@pytest.mark.parametrize("sample", samples().values(), ids=lambda sample: sample.id)
def test_a_samples_phones_are_a_reading_of_its_text(sample):
    given_words = make_prompt(sample.language, phones=sample.phones).words
    for given_word, read in zip(given_words, make_prompt(sample.language, text=sample.text).words, strict=True):
        assert given_word.phones in (read.phones, *read.variants)


@pytest.mark.parametrize(
    ("tag", "text", "expected"),
    [
        ("zh-CN", "你好，中国是。", "n i | x aʊ | tʂ ʊ ŋ | k w o | ʂ ɨ"),
        ("vi", "Người Việt gì, sách", "ŋ ɯ ə j | v i ə t | z i | s ɐ k"),
        ("ru", "мы", "m ɨ"),
        ("it", "fatto", "f a t o"),
        ("fr", "2", "d ø"),
    ],
)
def test_training_transcripts_in_other_languages(tag, text, expected):
    prompt = transcribe(tag, text)
    assert " | ".join(" ".join(word.phones) for word in prompt.words) == expected
    assert set(prompt.phones) <= articulations().keys()


@pytest.mark.parametrize(
    ("tag", "text"), [("zh-HK", "你好"), ("ja", "猫"), ("zh", "ABC"), ("vi", "whisky"), ("es", "12")]
)
def test_a_poor_guess_is_no_training_transcript(tag, text):
    with pytest.raises(InputError):
        transcribe(tag, text)


def test_espeak_works_from_a_deeply_nested_install(tmp_path):
    deep = tmp_path / ("é" * 100)
    deep.mkdir()
    (deep / "espeakng_loader").symlink_to(Path(espeakng_loader.__file__).parent)
    program = f"import sys; sys.path.insert(0, {str(deep)!r}); import aligner.text as t; t.pronounce('zorg', 'fr')"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[2])


def test_an_endless_number_is_refused_rather_than_cut_short():
    with pytest.raises(InputError, match="at character 3 cannot be read"):
        make_prompt("fr", text="à " + "1" * 40)
