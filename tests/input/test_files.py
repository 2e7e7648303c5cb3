import unicodedata

import pytest

from aligner import InputError
from aligner.files import decode_text, has_header, json_lines, numbered_lines, read_text, table_rows

COLUMNS = {"learner": ["élève"], "name": [], "l1": ["first language"]}
CLEAN = 'learner,name,l1\n007,"Müller, Zoé",de\na17,Jo,\n'
ROWS = [{"learner": "007", "name": "Müller, Zoé", "l1": "de"}, {"learner": "a17", "name": "Jo", "l1": ""}]


def rows(data):
    return [row.cells for row in table_rows(decode_text(data), COLUMNS, ["learner"])]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        unicodedata.normalize("NFD", CLEAN).replace(" ", "\u00a0").encode(),
        "sep=;\nlearner;name;l1\n007;Müller, Zoé;de\na17;Jo;\n".encode(),
        "learner\tname\tl1\n007\tMüller, Zoé\tde\na17\tJo\n".encode(),
        "Class 7b;;;\n;;;\nFirst_Language ;Notes;ELEVE;Name;\nde;x;007;Müller, Zoé;\n;;;\n;;a17;Jo;\n".encode(),
        'learner, name, l1\n="007", "Müller, Zoé", de \n\ufefflearner, name, l1\na17, Jo,\n\x1a'.encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert rows(data) == ROWS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN.encode("cp1252"), "not in UTF-8: see line 2.*CSV UTF-8"),
        (b"PK\x03\x04" + bytes(40), "a workbook"),
        (b"learner\n\0\0a", "not a text file"),
        (b"", "names learner. It is empty"),
        (b"007,Zoe\n", "names learner. Its first line is '007,Zoe'"),
        (b"learner,name\n007,Smith, Jo\n", "line 2: there are more cells than headings"),
        (b'learner,name\na,"Jo\nb,Al\n', "line 2: a double quote"),
        (b'learner,name\na,"Jo\nJo"\n,Al\n', "line 4: learner is empty"),
        (b"learner,Eleve\na,b\n", "line 1: two columns stand for learner"),
    ],
)
def test_an_unclear_table_gets_a_message_that_names_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        rows(data)


def test_a_single_column_keeps_its_commas():
    text = 'text\nOui, merci; non.\n"Dis ""oui"", vite."\n'
    assert [row["text"] for row in table_rows(text, {"text": []})] == ["Oui, merci; non.", 'Dis "oui", vite.']
    assert has_header(text, {"text": []})
    assert not has_header("Oui, merci.\n", {"text": []})


def test_lines_keep_their_numbers():
    assert numbered_lines(" a \n\nb") == [(1, "a"), (3, "b")]
    assert json_lines('\n{"a": "x\u2028y"}\n') == [(2, {"a": "x\u2028y"})]
    with pytest.raises(InputError, match=r"m\.jsonl, line 2: this is not JSON"):
        json_lines('{}\n{"a": 1,}', "m.jsonl")
    with pytest.raises(InputError, match="line 1: this is not a JSON object"):
        json_lines("[1]")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"none\.csv cannot be read: No such file"):
        read_text(tmp_path / "none.csv")
