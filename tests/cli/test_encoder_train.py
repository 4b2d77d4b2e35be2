"""Training a BERT, a classifier and a tagger."""

import json
import math
import random

import pytest
from answers import write
from runs import weights as tensors

TINY = ("--layers", 1, "--heads", 2, "--width", 16, "--threads", 1)
THINGS = ("film", "book", "meal", "song", "trip")


def reviews(count, labels=(("good", "pos"), ("bad", "neg"))):
    """Sorted by label. One word decides it."""
    return [(f"the {THINGS[i % 5]} was {word} {i}", label) for word, label in labels for i in range(count)]


def table(path, rows, header="text\tlabel"):
    return write(path, [header], rows)


def conll(path, sentences):
    lines = ("".join(word.replace("/", "\t") + "\n" for word in sentence.split()) for sentence in sentences)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def validations(folder):
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return [line for line in lines if "valid_loss" in line]


@pytest.fixture
def files(tmp_path):
    sentences = [f"{name}/B-PER saw/O a/O {thing}/O" for name in ("Lan", "Minh", "Ana") for thing in THINGS]
    rows = table(tmp_path / "reviews.tsv", reviews(40))
    return {"classifier": rows, "bert": rows, "tagger": conll(tmp_path / "names.conll", sentences)}


@pytest.fixture
def train(heed, files, tmp_path):
    def run(kind, *flags, file=None, out="model", call=heed.json):
        return call("train", kind, file or files[kind], "--out", tmp_path / out, *TINY, *flags)

    return run


@pytest.mark.parametrize("kind", ["bert", "classifier", "tagger"])
def test_valid_loss_is_what_eval_measures_and_the_flags_repeat_the_run(heed, train, files, tmp_path, kind):
    exact = ("--precision", "f32")  # a classifier's temperature is folded into its weights, which then round otherwise
    result = train(kind, "--valid", files[kind], "--steps", 20, "--seed", 5, *exact)
    measured = heed.json("eval", tmp_path / "model", files[kind], *exact)
    assert measured["loss"] == pytest.approx(result["valid_loss"], rel=1e-6, abs=1e-8)
    train(kind, "--valid", files[kind], *result["flags"].split(), out="again")
    assert tensors(tmp_path / "again") == tensors(tmp_path / "model")


def test_valid_loss_is_plain_cross_entropy_whatever_training_minimises(heed, train, tmp_path):
    rows = reviews(3)[:4]
    flags = ("--class-weights", "balanced", "--label-smoothing", 0.3, "--steps", 30)
    result = train("classifier", "--valid", table(tmp_path / "valid.tsv", rows), *flags)
    answers = heed.json_lines("classify", tmp_path / "model", stdin="\n".join(text for text, _ in rows))
    losses = [-math.log(answer["probabilities"][label]) for answer, (_, label) in zip(answers, rows, strict=True)]
    assert result["valid_loss"] == pytest.approx(sum(losses) / 4, rel=1e-5)


def test_sorted_rows_and_a_class_of_one_row_are_split_in_proportion(heed, train, tmp_path):
    file = table(tmp_path / "rare.tsv", [*reviews(50), ("who knows", "unsure")])
    result = train("classifier", "--steps", 150, "--lr", 0.005, file=file)
    assert (result["train_examples"], result["valid_examples"]) == (91, 10)
    assert (result["valid_majority_baseline"], result["valid_accuracy"]) == (50 / 101, 100 / 101)  # cross-validated
    assert set(heed.json("classify", tmp_path / "model", "x")["probabilities"]) == {"neg", "pos", "unsure"}


def test_balanced_weights_undo_the_classes_shares(heed, train, tmp_path):
    file = table(tmp_path / "same.tsv", [("all the same", "rare" if i < 10 else "common") for i in range(100)])
    for weights, expected in [("none", 0.1), ("balanced", 0.5)]:
        flags = ("--class-weights", weights, "--label-smoothing", 0, "--batch", 90, "--valid-every", 100)
        train("classifier", *flags, "--steps", 100, "--lr", 0.01, file=file, out=weights)
        chance = heed.json("classify", tmp_path / weights, "all the same")["probabilities"]["rare"]
        assert chance == pytest.approx(expected, abs=0.05)


def test_patience_stops_a_run_and_keeps_the_weights_that_scored_best(train, tmp_path):
    opposite = table(tmp_path / "opposite.tsv", reviews(30, (("good", "neg"), ("bad", "pos"))))
    train("bert", "--steps", 1, out="bert")  # from scratch, step 0 would have learned the labels already
    flags = ("--valid", opposite, "--steps", 500, "--lr", 0.01, "--warmup", 40, "--valid-every", 5, "--patience", 12)
    flags += ("--from", tmp_path / "bert", "--head-rows", 0)
    result = train("classifier", *flags)
    scores = [line["valid_accuracy"] for line in validations(tmp_path / "model")]
    assert result["steps"] == 5 * (len(scores) - 1) == 5 * (scores.index(max(scores)) + 12)
    assert result["valid_accuracy"] > scores[-1]
    assert "--steps 500" in result["flags"]
    assert train("classifier", *flags, "--resume")["steps"] == result["steps"]


def test_accumulating_changes_nothing_but_rounding(train):
    flags = ("--steps", 40, "--batch", 12, "--adversarial", 0.2, "--lr", 0.005, "--precision", "f32")
    whole, parts = (train("classifier", *flags, "--accumulate", n, out=f"in{n}") for n in (1, 3))
    assert parts["valid_loss"] == pytest.approx(whole["valid_loss"], rel=1e-3)


def test_from_a_bert_only_the_head_is_fresh_and_freeze_keeps_the_body(heed, train, tmp_path):
    train("bert", "--steps", 5, out="bert")
    shown = train("classifier", "--from", tmp_path / "bert", "--freeze", "--steps", 5, call=heed).stderr
    assert "fresh: bert.pooler.dense.weight, bert.pooler.dense.bias, classifier.weight, classifier.bias\n" in shown
    before, frozen = tensors(tmp_path / "bert"), tensors(tmp_path / "model")
    body = before.keys() & frozen.keys()
    assert len(body) == 21
    assert all(before[name] == frozen[name] for name in body)

    train("classifier", "--from", tmp_path / "bert", "--steps", 5, out="tuned")
    tuned = tensors(tmp_path / "tuned")
    assert all(before[name] != tuned[name] for name in body if name.endswith("weight"))


def test_from_a_classifier_keeps_its_head_for_the_same_labels_in_any_order(heed, train, tmp_path):
    train("classifier", "--steps", 60, "--lr", 0.01)
    config = json.loads((tmp_path / "model/config.json").read_text())
    config |= {"id2label": {"0": "pos", "1": "neg"}, "label2id": {"pos": 0, "neg": 1}}
    (tmp_path / "model/config.json").write_text(json.dumps(config))
    barely = ("--from", tmp_path / "model", "--steps", 1, "--lr", 1e-9)
    assert "its head too" in train("classifier", *barely, out="same", call=heed).stderr
    old, new = (heed.json("classify", tmp_path / name, "a good film")["probabilities"] for name in ("model", "same"))
    assert 0.6 < new["neg"] < old["neg"]  # the same wrong answer, calibrated

    other = table(tmp_path / "other.tsv", reviews(9, (("good", "yes"), ("bad", "no"))))
    shown = train("classifier", *barely, file=other, out="other", call=heed).stderr
    assert "starts fresh: classifier.weight, classifier.bias\n" in shown


def test_from_keeps_a_models_own_dropout_and_reads_a_bare_count_of_labels(heed, train, tmp_path):
    def config_of(name):
        return json.loads((tmp_path / name / "config.json").read_text())

    train("classifier", "--steps", 1, file=table(tmp_path / "three.tsv", reviews(9, ("aA", "bB", "cC"))))
    rates = {"hidden_dropout_prob": 0.25, "attention_probs_dropout_prob": 0.0, "classifier_dropout": 0.5}
    config = config_of("model") | rates | {"id2label": None, "num_labels": 3}
    (tmp_path / "model/config.json").write_text(json.dumps(config))
    assert set(heed.json("classify", tmp_path / "model", "a")["probabilities"]) == {"LABEL_0", "LABEL_1", "LABEL_2"}

    file = conll(tmp_path / "tags.conll", ["a/X b/Y"] * 4)
    train("tagger", "--from", tmp_path / "model", "--steps", 1, file=file, out="own")
    assert rates.items() <= config_of("own").items()
    train("classifier", "--from", tmp_path / "model", "--steps", 1, "--dropout", 0.2, out="given")
    assert {config_of("given")[key] for key in rates} == {0.2}


def test_a_pair_is_read_as_two_texts(heed, train, tmp_path):
    draw = random.Random(0)
    pairs = [draw.sample(["good film", "bad film"], 2) for _ in range(80)]
    rows = [(a, b, "first" if "good" in a else "second") for a, b in pairs]
    file = table(tmp_path / "pairs.tsv", rows, "sentence1\tsentence2\tlabel")
    train("classifier", "--steps", 300, "--batch", 8, "--lr", 0.005, "--token-dropout", 0, file=file)
    assert heed.json("classify", tmp_path / "model", "good film", "bad film")["label"] == "first"
    assert heed.json("classify", tmp_path / "model", stdin="bad film\tgood film\n")["label"] == "second"
    assert heed.json("eval", tmp_path / "model", file)["accuracy"] == 1
    assert "trained on pairs" in heed("classify", tmp_path / "model", "good film").stderr


@pytest.mark.parametrize("tokenizer", ["wordpiece", "char"])
def test_a_tagger_whose_tags_are_not_entities_is_scored_by_accuracy(heed, train, tmp_path, tokenizer):
    file = conll(tmp_path / "accents.conll", ["ba/ba ma/má", "con/con ma/ma", "nhung/nhưng ma/mà ma/mà"] * 8)
    flags = ["--valid", file, "--steps", 200, "--batch", 8, "--lr", 0.01, "--tokenizer", tokenizer]
    result = train("tagger", *flags, file=file)
    assert result["valid_accuracy"] == 1
    assert "valid_entity_f1" not in result
    spans = heed.json("tag", tmp_path / "model", "nhung ma ma")["entities"]
    assert [(span["tag"], span["start"]) for span in spans] == [("nhưng", 0), ("mà", 6), ("mà", 9)]


def test_a_short_text_trains_and_its_special_tokens_are_plain_text(heed, train, tmp_path):
    (tmp_path / "short.txt").write_text("the [MASK] hid her face\n" * 6)
    assert train("bert", "--steps", 3, "--context", 64, file=tmp_path / "short.txt")["valid_loss"] > 0
    assert "MASK" in json.loads((tmp_path / "model/tokenizer.json").read_text())["model"]["vocab"]


def test_warnings_name_what_is_lost(heed, train, tmp_path):
    valid = table(tmp_path / "valid.tsv", [*reviews(2), ("so so", "meh")])
    shown = train("classifier", "--valid", valid, "--context", 5, "--steps", 1, call=heed).stderr
    assert "80 of 80 inputs are longer than the context of 5" in shown
    assert '"meh" (1)' in shown

    tokenizer = json.loads((tmp_path / "model/tokenizer.json").read_text())
    flags = dict.fromkeys(("clean_text", "handle_chinese_chars", "lowercase", "strip_accents"), True)
    tokenizer["normalizer"] = {"type": "BertNormalizer", **flags}
    (tmp_path / "model/tokenizer.json").write_text(json.dumps(tokenizer))
    file = table(tmp_path / "vi.tsv", reviews(5, (("má", "a"), ("mà", "b"))))
    flags = ("--from", tmp_path / "model", "--steps", 1)
    assert "strips the accents" in train("classifier", *flags, file=file, out="vi", call=heed).stderr


def test_errors_name_the_cause_and_write_nothing(heed, train, char_model, tmp_path):
    def error(kind, *flags, **options):
        return train(kind, *flags, call=heed.error, **options)

    assert '"pos"' in error("classifier", file=table(tmp_path / "one.tsv", reviews(9)[:9])).replace("'", '"')
    assert "rows" in error("classifier", file=table(tmp_path / "none.tsv", []))
    assert "column" in error("classifier", file=table(tmp_path / "bare.tsv", [("a b",), ("c d",)], "text"))
    assert "only one tag" in error("tagger", file=conll(tmp_path / "one.conll", ["a/O b/O"] * 3))
    renamed = table(tmp_path / "renamed.tsv", reviews(2, (("good", "yes"), ("bad", "no"))))
    assert "none of the labels" in error("classifier", "--valid", renamed)
    assert "holds a GPT" in error("bert", "--from", char_model)
    assert "--class-weights is for a classifier" in error("bert", "--class-weights", "balanced")
    assert "--from" in heed.error("train", "tagger", "toy:names", "--out", tmp_path / "model", "--freeze", status=2)
    assert not (tmp_path / "model").exists()
