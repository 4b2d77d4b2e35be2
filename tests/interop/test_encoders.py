"""A BERT, a classifier or a tagger that heed trains gives the same answers in the pipelines of `transformers`."""

import unicodedata

import pytest
import torch
import transformers

SMALL = ["--layers", 2, "--heads", 2, "--width", 32, "--lr", 0.005]
F32 = ["--precision", "f32"]
TEXTS = ["Chị Lan không thích bộ phim này.", unicodedata.normalize("NFD", "má mà mạ, ở Huế"), "never  seen: 漢字 🙂 ß"]
RUNS = {
    "bert": (transformers.AutoModelForMaskedLM, "bert", "toy:sentences-vi", *SMALL),
    "classifier": (transformers.AutoModelForSequenceClassification, "classifier", "toy:reviews-vi", *SMALL),
    "pairs": (transformers.AutoModelForSequenceClassification, "classifier", "pairs.tsv", "--text", "a,b", *SMALL),
    "fine-tuned": (transformers.AutoModelForSequenceClassification, "classifier", "toy:reviews-vi", "--from", "bert"),
    "tagger": (transformers.AutoModelForTokenClassification, "tagger", "toy:names-vi", *SMALL),
}


@pytest.fixture(scope="module")
def runs(heed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoders")
    rows = heed("toy", "reviews-vi").stdout.splitlines()[1:500]
    pairs = [f"{first.split(chr(9))[0]}\t{second}\n" for first, second in zip(rows[1:], rows, strict=False)]
    (folder / "pairs.tsv").write_text("a\tb\tlabel\n" + "".join(pairs), encoding="utf-8")
    for name, (_, *arguments) in RUNS.items():
        heed("train", *arguments, "--out", name, "--steps", 200, cwd=folder)
    return folder


@pytest.mark.parametrize("name", RUNS)
def test_every_tensor_finds_its_place(runs, name):
    model, loading = RUNS[name][0].from_pretrained(runs / name, output_loading_info=True)
    assert {"missing_keys", "unexpected_keys", "mismatched_keys"} <= loading.keys()
    assert not any(loading.values()), loading
    assert model.config.architectures == [type(model).__name__]


@pytest.mark.parametrize("name", RUNS)
def test_same_ids_and_embeddings(heed, runs, name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(runs / name)
    body = RUNS[name][0].from_pretrained(runs / name).base_model
    for text in TEXTS:
        inputs = tokenizer(text, return_tensors="pt")
        assert heed.json("tokenize", runs / name, text)["ids"] == inputs.input_ids[0].tolist()
        with torch.no_grad():
            mean = body(**inputs).last_hidden_state[0].mean(0)
        assert heed.json("embed", runs / name, text, *F32)["vector"] == pytest.approx(mean.tolist(), abs=1e-4)


def test_same_guesses(heed, runs):
    fill = transformers.pipeline("fill-mask", runs / "bert")
    text = "con [MASK] nằm trên [MASK] thảm."
    for ours, theirs in zip(heed.json("fill", runs / "bert", text, *F32)["masks"], fill(text), strict=True):
        assert [guess["id"] for guess in ours] == [guess["token"] for guess in theirs]
        assert [guess["probability"] for guess in ours] == pytest.approx([guess["score"] for guess in theirs], rel=1e-3)


@pytest.mark.parametrize("name", ["classifier", "pairs", "fine-tuned"])
def test_same_classes(heed, runs, name):
    classify = transformers.pipeline("text-classification", runs / name)
    for text in TEXTS:
        typed, given = (
            (f"{text}\tphim hay", {"text": text, "text_pair": "phim hay"}) if name == "pairs" else (text, text)
        )
        theirs = classify(given, top_k=None)
        ours = heed.json("classify", runs / name, typed, *F32)
        assert ours["label"] == theirs[0]["label"]
        assert ours["probabilities"] == pytest.approx({row["label"]: row["score"] for row in theirs}, abs=1e-4)


def test_same_entities(heed, runs):
    tag = transformers.pipeline("token-classification", runs / "tagger", aggregation_strategy="first")
    sentences = heed("toy", "names-vi-test").stdout.split("\n\n")[:40]
    texts = [" ".join(line.split("\t")[0] for line in sentence.splitlines()) for sentence in sentences]
    found = set()
    for text, ours in zip(texts, heed.json_lines("tag", runs / "tagger", *F32, stdin="\n".join(texts)), strict=True):
        theirs = [(entity["entity_group"], entity["start"], entity["end"]) for entity in tag(text)]
        assert [(entity["tag"], entity["start"], entity["end"]) for entity in ours["entities"]] == theirs, text
        found.update(name for name, _, _ in theirs)
    assert len(found) > 1, "a model that finds nothing would prove little"
