"""A classifier from scratch: its linear start, its probabilities, and what its report doubts."""

import json
import random
import re

import pytest
from answers import write as write_table

TOPICS = {"food": "rice soup bread noodle", "sport": "ball race goal team", "sky": "cloud rain wind storm"}
FILLERS = [f"w{i}" for i in range(60)]


def topic_rows(count, seed):
    rng = random.Random(seed)
    labels = [list(TOPICS)[i % 3] for i in range(count)]
    return [[" ".join([*rng.sample(FILLERS, 4), *rng.sample(TOPICS[label].split(), 2)]), label] for label in labels]


def write(path, rows):
    return write_table(path, ["text", "label"], rows)


def labels_of(heed, model, texts):
    return [answer["label"] for answer in heed.json_lines("classify", model, stdin="\n".join(texts))]


def test_a_few_rows_are_all_learned_and_honestly_scored(heed, tmp_path):
    rng = random.Random(0)
    rows = [["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=9)), "ab"[i % 2]] for i in range(40)]
    done = heed("train", "classifier", write(tmp_path / "a.tsv", rows), "--out", tmp_path / "run", "--json")
    result = json.loads(done.stdout)
    assert labels_of(heed, tmp_path / "run", [text for text, _ in rows]) == [label for _, label in rows]
    assert result["cross_validated"]
    assert result["valid_accuracy_count"] == 40
    assert result["valid_accuracy"] < 0.75  # the labels are noise
    assert "--from sentence-transformers/paraphrase-multilingual" in done.stderr


def test_an_unseen_word_gains_from_its_relatives(heed, tmp_path):
    words = {"good": "charming wonderful brilliant splendid", "bad": "dreadful horrible terrible miserable"}
    rows = [[f"it is the {word} and only one", label] for label in words for word in words[label].split()]
    done = heed("train", "classifier", write(tmp_path / "a.tsv", rows), "--out", tmp_path / "run", "--steps", 1)
    assert labels_of(heed, tmp_path / "run", ["charmed", "wonders", "dreaded", "misery"]) == ["good"] * 2 + ["bad"] * 2
    assert "--from sentence-transformers/all-MiniLM" in done.stderr


@pytest.mark.parametrize("flags", [(), ("--recipe", "modern"), ("--width", 32)])
def test_step_0_is_a_good_model_with_more_classes_than_channels_too(heed, tmp_path, flags):
    rng = random.Random(0)
    rows = [[f"{rng.choice(FILLERS)} key{i % 24}x {rng.choice(FILLERS)}", f"c{i % 24}"] for i in range(480)]
    heed("train", "classifier", write(tmp_path / "a.tsv", rows), "--out", tmp_path / "run", "--steps", 1, *flags)
    first = json.loads((tmp_path / "run/metrics.jsonl").read_text().splitlines()[0])
    assert first["step"] == 0
    assert first["valid_accuracy"] > 0.9


def test_the_layers_learn_what_no_linear_model_can(heed, tmp_path):
    rng = random.Random(0)
    pairs = [(rng.random() < 0.5, rng.random() < 0.5) for _ in range(400)]
    rows = [[f"{rng.choice(FILLERS)} {'not' if no else 'so'} {'good' if up else 'bad'}", no != up] for no, up in pairs]
    result = heed.json("train", "classifier", write(tmp_path / "a.tsv", rows), "--out", tmp_path / "run")
    assert result["best_step"] > 0
    assert result["valid_accuracy"] > 0.95


def test_flipped_labels_are_named_by_their_lines_and_lower_the_confidence(heed, tmp_path):
    rows, flipped = topic_rows(900, 0), range(0, 900, 5)
    for i in flipped:
        rows[i][1] = list(TOPICS)[(i + 1) % 3]
    rows[0][0] += " <b>"
    heed("train", "classifier", write(tmp_path / "a.tsv", rows), "--out", tmp_path / "run", "--steps", 200)
    page = (tmp_path / "run/report.html").read_text()
    lines = [int(line) for line in re.findall(r"Line (\d+) has the label", page)]
    assert len(set(lines[: len(flipped)]) & {i + 2 for i in flipped}) > 0.9 * len(flipped)
    assert " <b></div>" not in page

    fresh = topic_rows(300, 1)
    answers = heed.json_lines("classify", tmp_path / "run", stdin="\n".join(text for text, _ in fresh))
    sureness = [max(answer["probabilities"].values()) for answer in answers]
    assert sum(sureness) / 300 == pytest.approx(0.8, abs=0.12)  # one label in five is wrong
    for row in heed.json("eval", tmp_path / "run", write(tmp_path / "b.tsv", fresh))["thresholds"]:
        kept = [answers[i]["label"] == fresh[i][1] for i in range(300) if sureness[i] >= row["threshold"]]
        assert (row["coverage"], row["accuracy"]) == pytest.approx((len(kept) / 300, sum(kept) / len(kept)))
