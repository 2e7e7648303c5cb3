import json
import random

import pytest
from typer.testing import CliRunner

from aligner.prompts import Candidates, as_candidates, read_candidates, select_prompts
from app.cli import build


def triphones(phones):
    padded = b"\0" + phones + b"\0"
    return {padded[index : index + 3] for index in range(len(phones))}


@pytest.mark.parametrize("seed", range(10))
def test_each_choice_adds_the_most_unseen_triphones(seed):
    chance = random.Random(seed)
    phones = [bytes(chance.choices(range(1, 6), k=chance.randint(1, 12))) for _ in range(40)]
    selection = select_prompts(Candidates("fr", tuple("abcde"), list(map(str, range(40))), phones), 8)
    seen = set()
    for prompt in selection.prompts:
        own = triphones(phones[int(prompt.text)])
        assert prompt.new_triphones == len(own - seen) == max(len(triphones(other) - seen) for other in phones)
        seen |= own
        assert prompt.coverage == pytest.approx(len(seen) / len(set().union(*map(triphones, phones))), abs=1e-4)


def test_weights_choose_only_sentences_with_the_weak_phones():
    candidates = as_candidates(["Papa a mal à la patte.", "Tu as vu la lune.", "Une pomme."], "fr")
    chosen = select_prompts(candidates, 3, {"y": 1.0}).prompts
    assert [prompt.text for prompt in chosen] == ["Tu as vu la lune.", "Une pomme."]


def test_a_title_or_an_ordinal_ends_no_sentence_and_long_ones_are_dropped():
    text = "Dr. Wald kommt am 3. Mai. Gut! Es ist " + "sehr " * 20 + "lang.\nSiehe www.example.org heute."
    assert read_candidates([text], "de").sentences == ["Doktor Wald kommt am dritten Mai.", "Gut!"]


def test_the_command_reads_a_windows_file_and_draws_the_curve(tmp_path):
    (tmp_path / "text.txt").write_text("L’été est chaud.\r\nOù est la gare ?\r\n", encoding="utf-16")
    arguments = ["prompts", str(tmp_path / "text.txt"), "-l", "fr", "--json", "--plot", str(tmp_path / "curve.png")]
    selection = json.loads(CliRunner().invoke(build(), arguments).stdout)
    assert {prompt["text"] for prompt in selection["prompts"]} == {"L’été est chaud.", "Où est la gare ?"}
    assert (selection["prompts"][-1]["coverage"], selection["balance"]) == (1, 1)
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
