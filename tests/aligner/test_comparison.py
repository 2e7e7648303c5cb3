"""TextGrids, and the comparison of two labellings."""

import json

import numpy as np
import pytest
from praatio import textgrid as praatio_textgrid
from typer.testing import CliRunner

from aligner.comparison import Comparison, Segment, pairing
from aligner.comparison.folders import Side, compare_folders
from aligner.errors import InputError
from aligner.results import AlignedPhone, AlignedWord, Alignment
from aligner.textgrid import Interval, format_textgrid, parse_textgrid, phone_tier, read_textgrid, to_textgrid
from app.cli.training import commands

SHORT = """File type = "ooTextFile"
Object class = "TextGrid"

-0.5 2 <exists> 2
"TextTier" "tones" -0.5 2 1  0.7 "H*"  ! a comment with 3 numbers and a "string"
"IntervalTier" "MAU" -0.5 2 3
-0.5 1e-05 "<p:>"
1e-05 1.5 "say ""a""
twice"
1.5 2 ""
"""


def labelling(phones, edges):
    return [Segment(*segment) for segment in zip(phones.split(), edges, edges[1:], strict=False)]


def write(path, phones, edges, encoding="utf-8", newline="\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    tier = [Interval(start, end, phone) for phone, start, end in labelling(phones, edges)]
    path.write_text(format_textgrid({"words": [], "phones": tier}, 2.0), encoding=encoding, newline=newline)


def test_a_result_becomes_a_textgrid_that_praatio_reads(tmp_path):
    phones = [("ʁ", 0.2, 0.3), ("ə", None, None), ("y", 0.3, 1.2)]
    result = Alignment(
        "fr", None, "ipa", 1.0, (AlignedWord('"rue"', 0.2, 0.6, None, None),),
        tuple(AlignedPhone(phone, 0, start, end, None, None, None) for phone, start, end in phones), (),
    )  # fmt: skip
    (path := tmp_path / "rue.TextGrid").write_text(to_textgrid(result), encoding="utf-8")
    expected = {"words": [(0.2, 0.6, '"rue"')], "phones": [(0.2, 0.3, "ʁ"), (0.3, 1.0, "y")]}
    theirs = praatio_textgrid.openTextgrid(str(path), includeEmptyIntervals=False, reportingMode="error")
    assert {tier.name: list(map(tuple, tier.entries)) for tier in theirs.tiers} == read_textgrid(path) == expected


def test_the_short_format_is_read_with_points_comments_and_exponents():
    tiers = parse_textgrid(SHORT)
    assert tiers == {"MAU": [(-0.5, 1e-05, "<p:>"), (1e-05, 1.5, 'say "a"\ntwice')]}
    assert phone_tier(tiers, "a file") == tiers["MAU"][1:]


@pytest.mark.parametrize("text", ["", "hello", SHORT[:-8], SHORT + '2 3 "x"', SHORT.replace("1.5", "1,5")])
def test_a_broken_textgrid_is_refused_rather_than_read_in_part(text):
    with pytest.raises(InputError, match="not a whole TextGrid"):
        parse_textgrid(text)


def test_an_unclear_phone_tier_is_asked_for():
    tiers = {"Anna - phones": [Interval(0, 1, "a")], "Ben - phones": [Interval(0, 1, "o")]}
    with pytest.raises(InputError, match="Anna - phones, Ben - phones"):
        phone_tier(tiers, "a file")
    assert phone_tier(tiers, "a file", "ben - phones")[0].label == "o"


def test_each_boundary_counts_once_and_the_threshold_itself_is_not_over():
    comparison = Comparison()
    reference = [Segment("p", None, 0.2), Segment("a", 0.2, 0.3), Segment("s", 0.5, 0.7)]
    comparison.add("r", "s", reference, [Segment("p", 0, 0.22), Segment("a", 0.22, 0.33), Segment("s", 0.44, 0.7)])
    assert comparison.milliseconds == pytest.approx([20, 30, -60, 0])
    assert list(comparison.grouped("classes")) == [
        "stop – vowel",
        "vowel – pause",
        "pause – fricative",
        "fricative – pause",
    ]
    assert [comparison.share(ms).percent for ms in (10, 20, 50)] == [75, 50, 25]


def test_different_phones_are_paired_by_likeness_and_time():
    comparison = Comparison()
    reference = labelling("p a t ə s i", [0.1, 0.2, 0.3, 0.4, 0.45, 0.6, 0.7])
    comparison.add("r", "s", reference, labelling("b a t s i j", [0.1, 0.21, 0.3, 0.43, 0.63, 0.68, 0.8]))
    assert (comparison.substitutions, comparison.deletions) == ({("p", "b"): 1}, {"ə": 1})
    assert (comparison.insertions, comparison.not_compared) == ({"j": 1}, 2)
    assert comparison.milliseconds == pytest.approx([0, 10, 0, 30, -20])


def test_a_repeated_syllable_is_paired_with_the_one_at_its_time():
    times = np.array([0.1, 0.2, 0.3, 0.4])
    assert pairing.pair_up(list("lala"), times, list("la"), times[2:]).tolist() == [-1, -1, 0, 1]
    assert pairing.pair_up(list("lala"), times, list("la"), times[:2]).tolist() == [0, 1, -1, -1]


def test_a_long_labelling_is_paired_across_gaps_wider_than_the_band():
    phones, times = np.random.default_rng(0).choice(list("ptkaiusm"), 3000), np.arange(3000) * 0.08
    kept = np.r_[:500, 900:2000, 2001:3000]
    forward = pairing.pair_up(phones[kept].tolist(), times[kept], phones.tolist(), times)
    backward = pairing.pair_up(phones.tolist(), times, phones[kept].tolist(), times[kept])
    assert np.array_equal(forward, kept) and np.array_equal(np.flatnonzero(backward >= 0), kept)


def test_the_interval_is_students_over_speakers():
    comparison, edges = Comparison(), np.arange(10) / 10
    for speaker, off in enumerate((4, 5, 6)):
        moved = edges + 0.03 * (np.arange(10) < off)
        comparison.add("r", str(speaker), labelling("a " * 9, edges), labelling("a " * 9, moved))
    margin = 4.303 * 10 / 3**0.5
    assert comparison.share(20) == pytest.approx((50, 50 - margin, 50 + margin), abs=0.01)


def test_folders_are_compared_across_alphabets_encodings_and_layouts(tmp_path):
    for speaker, late in (("anna", 0.0), ("ben", 0.03)):
        write(tmp_path / "hand" / speaker / f"{speaker}.TextGrid", "ʃ i p", [0.1, 0.2, 0.3, 0.4], "utf-16", "\r\n")
        write(tmp_path / "auto" / f"{speaker}.textgrid", "sil SH IY1 P", [0, 0.1, 0.2 + late, 0.3, 0.4], "utf-8-sig")
    write(tmp_path / "auto" / "extra.TextGrid", "AA", [0, 1])
    (tmp_path / "hand" / "anna" / "._anna.TextGrid").write_bytes(b"\0\5\26\7")
    arguments = ["compare", str(tmp_path / "hand"), str(tmp_path / "auto"), "--hypothesis-alphabet", "arpabet"]
    result = CliRunner().invoke(commands, [*arguments, "--json", "--plot", str(tmp_path / "plot.png")])
    figures = json.loads(result.stdout)
    assert (figures["boundaries"], figures["over_20ms_percent"], figures["substitutions"]) == (8, 12.5, {})
    assert figures["speakers"]["ben"]["over_20ms_percent"] == 25
    assert figures["class_pairs"]["fricative – vowel"]["over_20ms_percent"] == 50
    assert "extra.TextGrid" in result.stderr and (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "12.5%" in CliRunner().invoke(commands, arguments).stdout
    assert "IY1" in compare_folders(Side(tmp_path / "hand"), Side(tmp_path / "auto")).unread_labels
