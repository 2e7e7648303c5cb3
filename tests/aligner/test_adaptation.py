"""MLLR and the choice of partners."""

from dataclasses import replace

import numpy as np
import pytest

from aligner.adaptation import Statistics, Transform, archive, estimate, log_likelihood
from aligner.adaptation.partners import select_by_boundaries, select_by_distance, select_by_likelihood
from aligner.audio import decode
from aligner.boundaries import BoundaryAligner
from aligner.boundaries.partner_table import PartnerTable
from aligner.errors import InputError
from aligner.features import mel_power
from aligner.gaussian_statistics import GaussianSums
from aligner.hmm import ModelSet
from aligner.phonetics import articulations
from aligner.samples import samples
from aligner.text import make_prompt

ALIGNER = BoundaryAligner()
FRENCH = ALIGNER.models("fr")
ONE_VOICE = [name for name in samples() if name.startswith("fr-")]


def clip(name):
    sample = samples()[name]
    return decode(sample.audio.read_bytes()), make_prompt(sample.language, phones=sample.phones)


def spans_of(recording, prompt):
    return [(p.start, p.end) for p in ALIGNER.place(recording, mel_power(recording.samples), prompt).phones]


def drawn_from(models, frames):
    """The statistics, under the French models, of speech frames that `models` generate."""
    random = np.random.default_rng(0)
    density_of = np.repeat(np.arange(len(models.stay), dtype=np.int32), np.diff(models.first_gaussian))
    odds = models.weights.astype(float) * ~np.isin(density_of, models.states["sil"])
    counts = random.multinomial(frames, odds / odds.sum())
    drawn = [random.normal(m, v**0.5, (n, 39)) for m, v, n in zip(models.means, models.variances, counts, strict=True)]
    sums, squares = (np.array([(values**power).sum(axis=0) for values in drawn]) for power in (1, 2))
    return Statistics({"fr": GaussianSums(counts.astype(float), sums, squares)}, {"fr": FRENCH.version}, frames / 100)


def speech_error(models, truth):
    speech = slice(truth.first_gaussian[max(truth.states["sil"]) + 1], None)
    return np.sqrt(np.mean(((models.means - truth.means) ** 2 / truth.variances)[speech]))


def test_a_known_transform_is_recovered():
    random, spread = np.random.default_rng(1), np.sqrt(FRENCH.variances.mean(axis=0))
    matrix = np.eye(39) + random.normal(0, 0.04, (39, 39)) * spread[:, None] / spread
    means = (FRENCH.means @ matrix.T + random.normal(0, 0.3, 39) * spread).astype(np.float32)
    truth = replace(FRENCH, means=means, variances=FRENCH.variances * np.float32(0.7))
    adapted = estimate(drawn_from(truth, 400_000), ALIGNER.models).apply(FRENCH)
    assert speech_error(adapted, truth) < 0.2 * speech_error(FRENCH, truth)
    assert np.median(adapted.variances / FRENCH.variances) == pytest.approx(0.7, abs=0.05)


def test_the_tree_moves_vowels_and_fricatives_apart():
    manners = [articulations()[phone].manner if phone != "sil" else "" for phone, _ in FRENCH.owners]
    signs = np.repeat([{"vowel": 1, "fricative": -1}.get(m, 0) for m in manners], np.diff(FRENCH.first_gaussian))
    truth = replace(FRENCH, means=(FRENCH.means + 0.4 * signs[:, None] * np.sqrt(FRENCH.variances)).astype(np.float32))
    transform = estimate(drawn_from(truth, 60_000), ALIGNER.models)
    assert transform.classes["fr", "a"] != transform.classes["fr", "s"]
    assert speech_error(transform.apply(FRENCH), truth) < 0.5 * speech_error(FRENCH, truth)


@pytest.mark.parametrize(("frames", "shape"), [(40, "none"), (300, "bias"), (1200, "block"), (5000, "full")])
def test_the_map_is_simpler_as_speech_runs_short(frames, shape):
    shapes = estimate(drawn_from(FRENCH, frames), ALIGNER.models).shapes
    assert shapes[0] == shape


@pytest.mark.parametrize("name", ONE_VOICE)
def test_held_out_speech_gains_from_many_recordings_and_loses_nothing_from_one(name):
    own = ALIGNER.statistics(*clip(name), l1="de")
    others = sum((ALIGNER.statistics(*clip(other), l1="de") for other in ONE_VOICE if other != name), Statistics())
    from_others, from_own = estimate(others, ALIGNER.models), estimate(own, ALIGNER.models)
    assert log_likelihood(own, ALIGNER.models, from_others) > log_likelihood(own, ALIGNER.models)
    assert log_likelihood(others, ALIGNER.models, from_own) >= log_likelihood(others, ALIGNER.models) - 1e-6
    assert np.linalg.cond(from_own.maps[:, :, :-1]).max() < 10


def test_hours_of_one_sound_leave_the_models_regular():
    features = np.tile(FRENCH.means[FRENCH.first_gaussian[FRENCH.states["a"][1]]] + 1, (500_000, 1))
    statistics = Statistics.of(ModelSet([FRENCH]), features, np.full(len(features), FRENCH.states["a"][1], np.int32))
    adapted = estimate(statistics, ALIGNER.models).apply(FRENCH)
    assert np.abs(adapted.means - FRENCH.means).max() < 2
    assert (adapted.variances >= 0.49 * FRENCH.variances).all()


def test_both_sides_move_and_the_base_models_do_not():
    statistics = sum((ALIGNER.statistics(*clip(name), l1="de") for name in ONE_VOICE), Statistics())
    transform = estimate(statistics, ALIGNER.models)
    before = [ALIGNER.models(code).means.copy() for code in ("fr", "de")]
    adapted = ALIGNER.listener("fr", "de", transform).models.members
    for old, new in zip(before, adapted, strict=True):
        assert not np.allclose(old, new.means)
        assert np.array_equal(old, ALIGNER.models(new.language).means)
    recording, prompt = clip("fr-numero")
    placed = ALIGNER.place(recording, mel_power(recording.samples), prompt, transform=transform)
    moves = np.array([(p.start, p.end) for p in placed.phones]) - spans_of(recording, prompt)
    assert np.mean(np.abs(moves) < 0.02) > 0.95


def test_statistics_add_up_across_first_languages_and_survive_storage():
    first, second = ALIGNER.statistics(*clip("fr-numero"), l1="de"), ALIGNER.statistics(*clip("fr-lignes"), l1="zh")
    total = Statistics.from_bytes(first.to_bytes()) + Statistics.from_bytes(Statistics().to_bytes()) + second
    assert total.sums.keys() == {"fr", "de", "zh"}
    assert total.sums["fr"].squares == pytest.approx(first.sums["fr"].squares + second.sums["fr"].squares)
    assert total.speech_seconds == first.speech_seconds + second.speech_seconds
    transform = estimate(total, ALIGNER.models)
    assert len(transform.to_bytes()) < 50_000
    assert np.array_equal(Transform.from_bytes(transform.to_bytes()).apply(FRENCH).means, transform.apply(FRENCH).means)


def test_a_phone_that_is_left_out_teaches_nothing_and_given_times_are_kept():
    recording, prompt = clip("fr-salut")
    owners = np.repeat([phone for phone, _ in FRENCH.owners], np.diff(FRENCH.first_gaussian))
    spans = spans_of(recording, prompt)
    spans[0], spans[1] = (spans[0][0], spans[1][1] - 0.03), (spans[1][1] - 0.03, spans[1][1])
    counts = ALIGNER.statistics(recording, prompt, left_out={prompt.phones.index("y")}, spans=spans).sums["fr"].counts
    assert counts[owners == "y"].sum() == 0
    assert counts[owners == "a"].sum() == pytest.approx(3)


def test_statistics_of_other_models_and_foreign_files_are_refused(monkeypatch):
    statistics = ALIGNER.statistics(*clip("fr-salut"))
    with pytest.raises(InputError, match="models have changed"):
        estimate(statistics, lambda _: replace(FRENCH, means=FRENCH.means + 1))
    for data in (b"", b"junk", statistics.to_bytes(), statistics.to_bytes()[:200]):
        with pytest.raises(InputError, match="not a whole transform"):
            Transform.from_bytes(data)
    with monkeypatch.context() as later:
        later.setattr(archive, "FORMAT_VERSION", archive.FORMAT_VERSION + 1)
        data = statistics.to_bytes()
    with pytest.raises(InputError, match="later Saywell"):
        Statistics.from_bytes(data)


def expecting(prompt, said, expected):
    words = (replace(w, phones=tuple(expected if p == said else p for p in w.phones)) for w in prompt.words)
    return replace(prompt, words=tuple(words))


def test_selection_by_boundaries_finds_what_the_learners_say_instead(tmp_path):
    clips = [clip(name) for name in ("fr-patience", "fr-responsable", "fr-merci")]
    corpus = [(recording, expecting(prompt, "s", "ɥ"), spans_of(recording, prompt)) for recording, prompt in clips]
    table = select_by_boundaries(ALIGNER, "de", corpus)
    assert articulations()[table.partners["ɥ"][0]].manner in ("fricative", "affricate")
    assert "ɲ" not in table.partners
    assert table.after < table.before / 2
    table.save(tmp_path / "fr-de" / "partners.toml")
    assert PartnerTable.load(tmp_path / "fr-de" / "partners.toml") == table
    assert BoundaryAligner(tmp_path).partners("fr", "de") == table.partners


def test_selection_by_likelihood_on_learners_and_on_first_language_speech():
    speech = [(mel_power(recording.samples), prompt) for recording, prompt in map(clip, ONE_VOICE)]
    learners = [(power, expecting(prompt, "s", "ʃ")) for power, prompt in speech]
    assert select_by_likelihood(ALIGNER, "fr", "de", learners).partners["ʃ"] == ["s"]
    table = select_by_likelihood(ALIGNER, "en", "fr", speech)
    assert table.partners["s"] == ["s"] and "first-language" in table.evidence


def test_selection_by_distance_pairs_like_with_like():
    partners = select_by_distance(ALIGNER, "fr", "de").partners
    assert (partners["ʃ"], partners["m"]) == (["ʃ"], ["m"])
    assert partners["i"][0] in ("iː", "eː")
