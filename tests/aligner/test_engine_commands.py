import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from praatio.textgrid import openTextgrid
from typer.testing import CliRunner

from aligner.samples import samples
from app.cli import build

CLIP = samples()["fr-salut"]
CHECKOUT = Path(__file__).parents[2]


def saywell(*arguments):
    return CliRunner().invoke(build(), list(map(str, arguments)))


def test_assess_prints_a_table_with_tips_or_json():
    arguments = ("assess", CLIP.audio, "-l", "fr", "--phones", "s a l u | t u | l ə | m ɔ̃ d")
    table = saywell(*arguments).stdout
    assert table.count("substituted") == 1
    assert "Tip: For /u/ rather than /y/" in table
    assert json.loads(saywell(*arguments, "--json").stdout)["phones"][3]["heard"][0]["phone"] == "y"


def test_align_writes_a_folders_textgrids_and_replaces_none_unasked(tmp_path):
    (tmp_path / "in/speaker").mkdir(parents=True)
    shutil.copy(CLIP.audio, tmp_path / "in/speaker/one.wav")
    (tmp_path / "in/speaker/one.txt").write_text(CLIP.text, encoding="utf-8-sig")
    arguments = ("align", tmp_path / "in", "-l", "fr", "-o", tmp_path / "out")
    assert saywell(*arguments).exit_code == 0
    grid = openTextgrid(tmp_path / "out/speaker/one.TextGrid", includeEmptyIntervals=False)
    assert [word.label for word in grid.getTier("words").entries] == ["Salut", "tout", "le", "monde"]
    assert saywell(*arguments).exception.code == "file_exists"


def test_the_librarys_example_runs_without_the_service_or_pytorch():
    example = re.search(r"```python\n(.*?)```", (CHECKOUT / "docs/library.md").read_text(encoding="utf-8"), re.S)[1]
    check = "import sys; assert not {'app', 'fastapi', 'sqlalchemy', 'torch'} & sys.modules.keys()"
    output = subprocess.check_output([sys.executable, "-X", "utf8", "-c", example + check], cwd=CHECKOUT)
    assert output.decode().count("correct") == len(output.splitlines()) >= 10
