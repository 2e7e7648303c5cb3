"""Training and the commands that make and measure step 2's models, on the bundled recordings."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from aligner.adaptation import Transform
from aligner.boundaries import BoundaryAligner
from aligner.boundaries.listener import Listener
from aligner.boundaries.network import BoundaryNetwork, network_input
from aligner.corpus import read_corpus
from aligner.errors import InputError
from aligner.features import mel_power
from aligner.hmm import PhoneModels
from aligner.languages import languages
from aligner.samples import SAMPLES
from aligner.training import pipeline
from aligner.training.experiment import Experiment, split_by_sentence
from aligner.training.gmm import Recipe
from app.cli.training import commands

ALIGNER = BoundaryAligner()
FRENCH = languages()["fr"]


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)


def placed(entry, aligner=ALIGNER):
    recording = entry.recording()
    return [(p.start, p.end) for p in aligner.place(recording, mel_power(recording.samples), entry.prompt).phones]


def agreement(models, speech):
    """The share of the known boundaries that the mixtures alone find within 20 ms."""
    found = pipeline.with_boundaries(pipeline.Speech(speech.utterances), Listener([models])).spans
    return np.mean(np.abs(np.concatenate([np.subtract(found[key], speech.spans[key]) for key in found])) <= 0.02)


@pytest.fixture(scope="module")
def entries():
    return [replace(entry, spans=tuple(placed(entry))) for entry in read_corpus(SAMPLES, "fr").entries]


@pytest.fixture
def labelled(entries, tmp_path):
    """Each sentence under two speakers' names, with the shipped models' boundaries."""
    rows = [
        {"audio": str(e.audio), "language": "fr", "l1": "de", "speaker": speaker, "text": e.text, "spans": e.spans}
        | {"phones": " | ".join(" ".join(word.phones) for word in e.prompt.words)}
        for e in entries
        for speaker in ("anna", "ben")
    ]
    (path := tmp_path / "labelled.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return path


def test_re_estimation_and_splitting_each_raise_the_likelihood(entries):
    speech, scores = pipeline.Speech(pipeline.load_speech(entries).utterances), []
    for recipe in (Recipe(1, 1, first_passes=1), Recipe(1, 1), Recipe(2, 2)):
        listener = Listener([pipeline.trained(FRENCH, speech, recipe)])
        scores.append(sum(listener.listen(u.power).route(u.prompt, {}).log_score for u in speech.utterances))
    assert scores[0] < scores[1] < scores[2]


def test_training_keeps_to_known_boundaries(entries, tmp_path):
    speech = pipeline.load_speech(entries)
    held = pipeline.trained(FRENCH, speech, Recipe())
    assert agreement(held, speech) > 0.9
    held.save(tmp_path / "hmm.npz")
    loaded = PhoneModels.load(tmp_path / "hmm.npz")
    assert (loaded.version, loaded.states) == (held.version, held.states)
    # No recording has /ɡ/, so it borrows, and the lender stays the owner.
    assert loaded.states["ɡ"] == loaded.states["k"] and loaded.owners[loaded.states["ɡ"][0]][0] == "k"


def test_an_affricate_follows_its_parts_when_they_borrow():
    german = languages()["de"]
    states = pipeline.trained(german, pipeline.load_speech(read_corpus(SAMPLES, "de").entries), Recipe()).states
    assert states["dʒ"] == states["d"] + states["ʒ"] and states.keys() == {"sil", *german.phones}


def test_train_cuts_a_long_recording_and_drops_a_wrong_transcript(entries, tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    pause = np.random.default_rng(0).normal(0, 1e-4, 8000)
    chapter = np.concatenate([part for entry in entries * 2 for part in (entry.recording().samples, pause)])
    recordings = {"chapter": (chapter, " ".join(entry.text for entry in entries * 2))}
    recordings["wrong"] = (entries[0].recording().samples, "Chaque jour je mange du fromage.")
    for name, (audio, text) in recordings.items():
        soundfile.write(corpus / f"{name}.flac", audio, 16_000)
        (corpus / f"{name}.txt").write_text(text, encoding="utf-8")

    speech, _ = pipeline.cleaned(FRENCH, pipeline.load_speech(read_corpus(corpus, "fr").entries))
    assert len(speech.utterances) > 4 and max(utterance.duration for utterance in speech.utterances) < 8
    assert speech.skipped == ["wrong: the transcript does not fit."]

    result = run("train", corpus, "--language", "fr", "--out", tmp_path / "models", "--stop-states", 2)
    own = BoundaryAligner(tmp_path / "models")
    assert "wrong: the transcript does not fit" in result.stderr and len(own.models("fr").states["t"]) == 2
    assert own.version("fr") in (tmp_path / "models" / "fr" / "MODEL_CARD.md").read_text("utf-8")
    assert np.mean(np.abs(np.subtract(placed(entries[0], own), entries[0].spans)) < 0.02) > 0.9
    with pytest.raises(InputError, match="already there"):
        run("train", corpus, "--language", "fr", "--out", tmp_path / "models")


def test_adapt_writes_a_transform_or_says_how_much_speech_it_needs(labelled, tmp_path):
    assert "before" in run("adapt", labelled, "--out", tmp_path / "group.mllr").stdout
    assert ("de", "aː") in Transform.from_bytes((tmp_path / "group.mllr").read_bytes()).classes
    with pytest.raises(InputError, match="Give 10 s"):
        run("adapt", SAMPLES, "--language", "de", "--out", tmp_path / "short.mllr")
    assert not (tmp_path / "short.mllr").exists()


@pytest.mark.parametrize(("options", "evidence"), [((), "divergence"), (("--corpus", SAMPLES), "learners' speech")])
def test_partners_records_its_evidence(tmp_path, options, evidence):
    run("partners", "fr", "vi", "--out", tmp_path, *options)
    assert evidence in (tmp_path / "fr-vi" / "partners.toml").read_text("utf-8")


def test_the_halves_share_no_sentence_even_without_text(labelled):
    corpus = [replace(entry, text="") for entry in read_corpus(labelled).entries]
    first, second = split_by_sentence(corpus)
    assert len(first) == len(second) and not {e.audio for e in first} & {e.audio for e in second}


def test_the_experiment_leaves_out_the_speaker_and_the_shared_words(labelled):
    training, test = split_by_sentence(read_corpus(labelled).entries)
    seen = []

    def system(others):
        seen.append({entry.speaker for entry in others})
        return ALIGNER.listener("fr", None, None), {}

    comparison = Experiment(ALIGNER, training, test, "de")._measure(system)
    assert seen == [{"ben"}, {"anna"}]
    assert 0 < len(comparison.shifts) < comparison.phones + comparison.recordings
    with pytest.raises(InputError, match="Every test word"):
        Experiment(ALIGNER, training, training, "de")._measure(system)


def test_experiment_measures_every_model_set_and_sweep(labelled, tmp_path):
    result = run("experiment", labelled, "--native", SAMPLES, "--json", "--plot", tmp_path / "plot.svg")
    report = json.loads(result.stdout)
    *papers, ours = report["model_sets"]
    assert [row["paper"] for row in papers] == [20.4, 19.6, 19.4, 19.3, 18.8, 17.8, 16.6]
    assert all(ours["percent"] < row["percent"] < 80 for row in papers)
    assert papers[5]["note"] == "no speech to adapt de" and len(report["sweeps"]) == 16
    assert "<svg" in (tmp_path / "plot.svg").read_text("utf-8")


def test_the_network_learns_and_its_export_gives_the_same_scores(entries, tmp_path):
    torch = pytest.importorskip("torch")
    from aligner.training.boundary_network.examples import BY_HAND, Labeller
    from aligner.training.boundary_network.fitting import fit
    from aligner.training.boundary_network.model import CONTEXT, Network

    speech, network, losses = pipeline.load_speech(entries), Network(), []
    labeller = Labeller(Listener([ALIGNER.models("fr")]), network.outputs)
    examples = [labeller.by_hand(utterance, speech.spans[utterance.id]) for utterance in speech.utterances]
    fit(network, examples, {BY_HAND: 1}, 20, 0, lambda *pair: losses.append(pair))
    assert np.all(np.less(losses[-1], np.multiply(losses[0], 0.95)))

    network.export(tmp_path)
    power = np.tile(speech.utterances[0].power, (6, 1))
    with torch.no_grad():
        exact, _ = network.frames(torch.from_numpy(np.pad(network_input(power), ((CONTEXT,), (0,)), "edge")))
    assert np.corrcoef(BoundaryNetwork(tmp_path).frames(power)[0].ravel(), exact.ravel())[0, 1] > 0.999
