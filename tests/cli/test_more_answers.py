"""Several labels a text, regression, and embedders."""

import csv
import json
import math
import random
import statistics

import pytest
from answers import TOPICS, label_sets, multi_table, pair_table, price_of, price_table, text_about, write

SMALL = ("--layers", 1, "--heads", 2, "--width", 32)


@pytest.fixture(scope="module")
def multi(heed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("multi")
    heed("train", "classifier", multi_table(folder / "a.tsv"), "--out", folder / "run", "--steps", 60)
    return folder / "run"


@pytest.fixture(scope="module")
def regressor(heed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prices")
    heed("train", "classifier", price_table(folder / "a.tsv"), "--out", folder / "run", "--steps", 200)
    return folder / "run"


def test_a_text_gets_each_of_its_labels_or_none(heed, multi):
    answers = heed.json_lines("classify", multi, stdin="w1 rice w2 w3 goal\nw1 w2 w3\nw4 w5 w6 rain")
    assert [sorted(answer["labels"]) for answer in answers] == [["food", "sport"], [], ["sky"]]
    assert all(answer["probabilities"].keys() == TOPICS.keys() for answer in answers)
    assert heed("classify", multi, "w1 w2 w3").stdout == "(none)\n"


def test_the_f1_of_several_labels_is_that_of_the_answers(heed, multi, tmp_path):
    rng = random.Random(1)
    rows = [(text, [*topics, "new"] if rng.random() < 0.1 else topics) for text, topics in label_sets(60, seed=1)]
    rows = [(text, ["sky"] if rng.random() < 0.2 else topics) for text, topics in rows]
    table = write(tmp_path / "b.tsv", ["text", "labels"], [(text, json.dumps(topics)) for text, topics in rows])
    result = heed.json("eval", multi, table, "--out", tmp_path / "out.csv")
    with open(tmp_path / "out.csv", encoding="utf-8") as file:
        given = [set(filter(None, row["prediction"].split(","))) for row in csv.DictReader(file)]

    def f1(labels):
        pairs = [(said & labels, set(topics) & labels) for said, (_, topics) in zip(given, rows, strict=True)]
        return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)

    names = {*TOPICS, "new"}
    assert 0.5 < result["micro_f1"] == pytest.approx(f1(names))
    assert result["macro_f1"] == pytest.approx(statistics.mean(f1({name}) for name in names))
    assert list(result["unseen_labels"]) == ["new"]


@pytest.mark.parametrize("form", ["a,b", "a|b", "a; b", "a b", "list", "0/1", "TRUE/FALSE"])
def test_each_way_to_write_several_labels_gives_the_same_rows(heed, tmp_path, form):
    rows = [("rice and ball", ["food", "sport"]), *(row for row in label_sets(60) if row[1])]
    if "/" in form:
        no, yes = ("0", "1") if form == "0/1" else ("FALSE", "TRUE")
        cells = [[text, *(yes if topic in topics else no for topic in TOPICS)] for text, topics in rows]
        table = write(tmp_path / "a.tsv", ["text", *TOPICS], cells)
    else:
        spelled = [(text, repr(topics) if form == "list" else form[1:-1].join(topics)) for text, topics in rows]
        table = write(tmp_path / "a.tsv", ["text", "labels"], spelled)
    read = heed.json("train", "classifier", table, "--dry-run")
    assert (read["examples"], read["labels"]) == (len(rows), list(TOPICS))
    assert read["first"] == {"input": "rice and ball", "output": "food sport"}


def test_a_row_for_each_label_of_a_text_is_asked_about(heed, tmp_path):
    rows = [(text, topic) for text, topics in label_sets(100) for topic in topics]
    table = write(tmp_path / "a.tsv", ["text", "label"], rows)
    assert "several rows" in heed.error("train", "classifier", table, "--dry-run")
    assert heed.json("train", "classifier", table, "--dry-run", "--problem", "single")["examples"] == len(rows)


def test_a_regression_answers_in_the_unit_of_its_scores(heed, regressor, tmp_path):
    rows = label_sets(50, seed=1)
    scores = [answer["score"] for answer in heed.json_lines("classify", regressor, stdin="\n".join(r[0] for r in rows))]
    prices = [price_of(topics) for _, topics in rows]
    result = heed.json(
        "eval", regressor, write(tmp_path / "b.tsv", ["text", "price"], [(t, price_of(s)) for t, s in rows])
    )
    error = math.sqrt(statistics.mean((a - b) ** 2 for a, b in zip(scores, prices, strict=True)))
    assert result["rmse"] == pytest.approx(error, rel=1e-3)
    assert result["pearson"] == pytest.approx(statistics.correlation(scores, prices), abs=1e-4)
    assert error < statistics.pstdev(prices) / 3


def test_flags_for_one_label_are_refused_for_others(heed, multi, tmp_path):
    table = multi_table(tmp_path / "a.tsv")
    assert "one label a text" in heed.error("train", "classifier", table, "--dry-run", "--class-weights", "balanced")
    assert "--problem" in heed.error("eval", multi, table, "--problem", "regression")
    same = write(tmp_path / "b.tsv", ["text", "score"], [(f"text {i}", 2.5) for i in range(9)])
    assert "every score is 2.5" in heed.error("train", "classifier", same, "--dry-run", "--problem", "regression")


def labelled_table(path, count=300, seed=0):
    rng = random.Random(seed)
    return write(path, ["text", "label"], [(text_about(rng, [t]), t) for t in rng.choices(list(TOPICS), k=count)])


FORMS = {
    "scored": pair_table,
    "matching": lambda path, **options: pair_table(path, scored=False, **options),
    "labelled": labelled_table,
}


@pytest.mark.parametrize("form", FORMS)
def test_an_embedder_puts_words_of_one_topic_together(heed, tmp_path, form):
    table, out = FORMS[form](tmp_path / "a.tsv", count=600), tmp_path / "run"
    test = pair_table(tmp_path / "test.tsv", seed=1)
    heed("train", "embedder", table, "--out", tmp_path / "untrained", *SMALL, "--steps", 1)
    heed("train", "embedder", table, "--out", out, *SMALL, "--steps", 300, "--valid-every", 300)
    before, after = (heed.json("eval", model, test)["spearman"] for model in (tmp_path / "untrained", out))
    assert before < 0.4 < 0.55 < after
    assert math.hypot(*heed.json("embed", out, "rice")["vector"]) == pytest.approx(1)
    assert ("spearman" if form == "scored" else "accuracy") in heed.json("eval", out, table)


def test_an_embedder_asks_before_it_takes_classes_of_pairs_for_scores(heed, tmp_path):
    rows = [(f"a man is in room {i}", f"somebody is at {i}", i % 3) for i in range(30)]
    table = write(tmp_path / "a.tsv", ["premise", "hypothesis", "label"], rows)
    assert "classes of pairs" in heed.error("train", "embedder", table, "--dry-run")
    assert heed.json("train", "embedder", table, "--dry-run", "--label", "label")["examples"] == 30


def test_an_embedder_replaces_another_and_is_replaced_whole(heed, tmp_path):
    table, out = pair_table(tmp_path / "a.tsv"), tmp_path / "run"
    for _ in range(2):
        heed("train", "embedder", table, "--out", out, *SMALL, "--steps", 20, "--save-every", 5, "--overwrite")
    assert (out / "1_Pooling/config.json").exists()
    heed("train", "classifier", "toy:reviews-test", "--out", out, *SMALL, "--steps", 2, "--overwrite")
    assert not {"modules.json", "1_Pooling", "sentence_bert_config.json"} & {file.name for file in out.iterdir()}


def test_a_run_that_starts_at_a_negative_correlation_resumes_and_is_compared(heed, tmp_path):
    """The same text twice has a cosine of 1 in any model, and here the lowest score."""
    texts = [f"w{i} w{i + 1} w{i + 2}" for i in range(60)]
    rows = [(text, text, 0.5) if i % 2 else (text, texts[i - 30], 4.5) for i, text in enumerate(texts)]
    pairs, run = write(tmp_path / "a.tsv", ["sentence1", "sentence2", "score"], rows), tmp_path / "run"
    command = ("train", "embedder", pairs, "--valid", pairs, "--out", run, *SMALL)
    heed(*command, "--steps", 2)
    assert json.loads((run / "metrics.jsonl").read_text().splitlines()[0])["valid_spearman"] < 0
    assert heed.json(*command, "--steps", 4, "--resume")["steps"] == 4
    heed("report", run, "--out", tmp_path / "runs.html")
    assert "valid_spearman" in (tmp_path / "runs.html").read_text()
