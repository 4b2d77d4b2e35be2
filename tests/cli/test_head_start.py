"""A classifier from a trained body: its fitted head, a sentence model's pooling, and cross-validation."""

import json
import random

import pytest
from answers import TOPICS, multi_table, pair_table, price_table, text_about, write
from runs import contents


@pytest.fixture(scope="module")
def sentence_model(heed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sentences")
    table = pair_table(folder / "a.tsv", count=600, scored=False)
    heed("train", "embedder", table, "--out", folder / "run", "--layers", 1, "--width", 32, "--steps", 300)
    return folder / "run"


def topic_table(path, count, seed=0, name=str):
    rng = random.Random(seed)
    topics = [list(TOPICS)[i % 3] for i in range(count)]
    return write(path, ["text", "label"], [(text_about(rng, [topic]), name(topic)) for topic in topics])


def test_step_0_is_fitted_to_the_mean_of_the_tokens(heed, sentence_model, tmp_path):
    data = (topic_table(tmp_path / "a.tsv", 30), "--valid", topic_table(tmp_path / "b.tsv", 90, seed=1))

    def first_accuracy(name, *flags):
        heed("train", "classifier", *data, "--from", sentence_model, "--out", tmp_path / name, "--steps", 5, *flags)
        return json.loads((tmp_path / name / "metrics.jsonl").read_text().splitlines()[0])["valid_accuracy"]

    assert first_accuracy("fitted") > 0.95
    assert first_accuracy("random", "--head-rows", 0) < 0.75
    first_accuracy("same-shape", "--layers", 1)
    assert [heed.json("info", tmp_path / name)["layers"] for name in ("fitted", "same-shape")] == [2, 1]


@pytest.mark.parametrize(("table", "score"), [(multi_table, "valid_micro_f1"), (price_table, "valid_pearson")])
def test_the_head_is_fitted_to_other_answers_too(heed, sentence_model, tmp_path, table, score):
    flags = ("--from", sentence_model, "--steps", 1, "--lr", 1e-9, "--head-rows", 300)
    assert heed.json("train", "classifier", table(tmp_path / "a.tsv"), "--out", tmp_path / "run", *flags)[score] > 0.6


def test_folds_learn_every_row_and_score_none_that_they_have_seen(heed, small_bert, tmp_path):
    rng = random.Random(0)
    words = heed("toy", "sentences-test").stdout.split()
    rows = [(" ".join(rng.sample(words, 5)), "ab"[i % 2]) for i in range(40)]  # the labels are noise
    table, out = write(tmp_path / "a.tsv", ["text", "label"], rows), tmp_path / "run"
    command = ("train", "classifier", table, "--from", small_bert, "--out", out, "--folds", 4, "--lr", 0.01)
    result = heed.json(*command, "--steps", 150)
    assert (result["cross_validated"], result["train_examples"], result["valid_accuracy_count"]) == (True, 40, 40)
    assert result["valid_accuracy"] < 0.75
    assert json.loads((out / "metrics.jsonl").read_text().splitlines()[-2])["train_loss"] < 0.1

    before = contents(out)
    again = heed.json(*command, "--resume")
    assert again["valid_accuracy"] == result["valid_accuracy"]
    assert contents(out)["model.safetensors"] == before["model.safetensors"]
    assert "cannot be made longer" in heed.error(*command, "--resume", "--steps", 300)
    assert "--valid" in heed.error(*command[:5], "--dry-run", "--folds", 4, "--valid", table)


def test_a_frozen_run_finds_its_pooling_layer_again(heed, sentence_model, tmp_path):
    out = tmp_path / "run"
    command = ("train", "classifier", topic_table(tmp_path / "a.tsv", 60), "--from", sentence_model, "--freeze")
    heed(*command, "--out", out, "--steps", 5)
    (out / "model.safetensors").unlink()
    assert heed.json(*command, "--out", out, "--steps", 10, "--resume")["steps"] == 10


def test_a_run_winds_down_when_validation_stops_gaining(heed, tmp_path):
    table = topic_table(tmp_path / "a.tsv", 300)  # which step 0 gets all right
    result = heed.json("train", "classifier", table, "--out", tmp_path / "a", "--valid-every", 50)
    assert result["steps"] == 375  # three validations are its first 40%
    flags = result["flags"].split()
    heed("train", "classifier", table, "--out", tmp_path / "b", *flags)
    assert contents(tmp_path / "a")["metrics.jsonl"] == contents(tmp_path / "b")["metrics.jsonl"]
    assert heed.json("train", "classifier", table, "--out", tmp_path / "a", "--resume", "--steps", 400)["steps"] == 400
