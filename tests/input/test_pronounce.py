import json

import pytest
from typer.testing import CliRunner

from aligner import InputError
from app.cli import build


def pronounce(*arguments):
    return CliRunner().invoke(build(), ["pronounce", *arguments], catch_exceptions=False).output


def test_each_word_is_shown_with_its_other_forms():
    assert pronounce("les", "amis", "-l", "fr") == "les   l e z\n        or l e\namis  a m i\n"
    assert "guessed" in pronounce("Zorglub", "-l", "fr")


def test_plain_output_is_a_phones_field():
    assert pronounce("Good cat", "-l", "en", "--alphabet", "arpabet", "--plain") == "G UH D | K AE T\n"


def test_json_carries_offsets():
    words = json.loads(pronounce("« Rue »", "-l", "fr", "--json"))["words"]
    assert words == [{"text": "Rue", "offsets": [2, 5], "phones": "ʁ y", "variants": [], "guessed": False}]


def test_a_lexicon_file_overrides_the_dictionary(tmp_path):
    path = tmp_path / "names.csv"
    path.write_text("Word;Phones\r\nNiamh;/niːv/\r\nniamh;n i ə v\r\n", encoding="utf-8-sig")
    assert pronounce("Niamh", "-l", "en", "--lexicon", str(path)) == "Niamh  n i v\n         or n i ə v\n"
    path.write_text("word,phones\nNiamh,n y v\n", encoding="utf-8")
    with pytest.raises(InputError, match="line 2: 'y' at position 2"):
        pronounce("Niamh", "-l", "en", "--lexicon", str(path))
