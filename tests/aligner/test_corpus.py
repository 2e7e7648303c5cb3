"""Reading users' manifests and folders."""

import json
import shutil

import pytest

from aligner.corpus import labelled_from_textgrid, read_corpus
from aligner.errors import InputError
from aligner.samples import SAMPLES, samples
from aligner.textgrid import Interval, format_textgrid

MERCI = ("m", "ɛ", "ʁ", "s", "i")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "anna").mkdir()
    shutil.copy(samples()["fr-merci"].audio, tmp_path / "anna" / "merci.WAV")
    return tmp_path


def manifest(folder, *rows):
    path = folder / "corpus.jsonl"
    lines = (json.dumps({"audio": "anna/merci.WAV", "language": "fr"} | row) for row in rows)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def test_a_folder_with_a_manifest_is_read_by_it_one_language_at_a_time():
    corpus = read_corpus(SAMPLES, "de-DE")
    assert [entry.id for entry in corpus.entries] == [name for name in samples() if name.startswith("de-")]
    assert len(corpus.skipped) == len(samples()) - len(corpus.entries)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_spreadsheet_gives_the_same_as_json_lines(folder, encoding):
    path = folder / "corpus.csv"
    path.write_text("My corpus\r\nSpeaker;Path;Sentence\r\n\r\nanna;anna\\merci.WAV;Merci !\r\n", encoding=encoding)
    for source in (path, manifest(folder, {"speaker": "anna", "text": "Merci !"})):
        (entry,) = read_corpus(source, "fr").entries
        assert (entry.speaker, entry.prompt.phones, entry.audio) == ("anna", MERCI, folder / "anna" / "merci.WAV")


def test_in_a_folder_subfolders_are_speakers_and_a_recording_without_text_is_noted(folder):
    (folder / "anna" / "merci.lab").write_text("merci\n", encoding="utf-8")
    shutil.copy(folder / "anna" / "merci.WAV", folder / "anna" / "alone.wav")
    corpus = read_corpus(folder, "fr")
    assert [(entry.speaker, entry.prompt.phones, entry.spans) for entry in corpus.entries] == [("anna", MERCI, None)]
    assert "alone.wav" in corpus.skipped[0]


def test_a_textgrid_gives_words_phones_and_times():
    words = [Interval(0.1, 0.3, "la"), Interval(0.5, 0.9, "rue")]
    phones = [Interval(0.1, 0.3, "la"), Interval(0.3, 0.5, "sil"), Interval(0.5, 0.6, "R"), Interval(0.6, 0.9, "y")]
    text = format_textgrid({"words": words, "phones": phones}, 1.0)
    prompt, spans = labelled_from_textgrid(text, "fr", alphabet="sampa")
    assert [(word.text, word.phones) for word in prompt.words] == [("la", ("l", "a")), ("rue", ("ʁ", "y"))]
    assert spans == ((0.1, None), (None, 0.3), (0.5, 0.6), (0.6, 0.9))
    with pytest.raises(InputError, match=r"rue\.TextGrid, at 0\.6 s: .* not a phone of French"):
        labelled_from_textgrid(text.replace('"y"', '"θ"'), "fr", name="rue.TextGrid", alphabet="sampa")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"audio": "nowhere.wav", "text": "merci"}, "line 2: There is no file"),
        ({"language": None, "text": "merci"}, "line 2: The language is not given"),
        ({"phones": "m θ"}, "line 2: 'θ'"),
        ({"phones": "m i", "spans": [[0, 0.1]]}, "line 2: There are 1 `spans`"),
        ({"phones": "m i", "spans": [[0.2, 0.3], [0.1, 0.2]]}, "line 2: The phones' times go backwards"),
        ({"phones": "m i", "spans": [0.1, 0.2]}, "line 2: `spans` must be"),
        ({"phones": "m i", "spans": [[100, 200], [200, 300]]}, "merci.WAV: A phone lies at 100 s"),
    ],
)
def test_a_bad_row_is_named(folder, row, message):
    with pytest.raises(InputError, match=message):
        [entry.recording() for entry in read_corpus(manifest(folder, {"text": "merci"}, row)).entries]
