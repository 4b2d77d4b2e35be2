"""Several labels, regression and embedders have PyTorch's losses and gradients, and its answers."""

import json

import pytest
import torch
from cli.answers import multi_table, pair_table, price_table
from sentence_transformers import CrossEncoder, SentenceTransformer
from tiny_models import assert_same_gradients
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

SMALL = ["--layers", 2, "--heads", 2, "--width", 32, "--steps", 60, "--lr", 0.003]
TEXT, OTHER = "w1 rice w2 goal", "rain w3 w4 w5 w6"


@pytest.fixture(scope="module")
def embedder(heed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedder")
    heed("train", "embedder", pair_table(folder / "a.tsv"), "--out", folder / "run", *SMALL)
    return folder / "run"


# From the embedder, a classifier has the layer that takes the mean.
@pytest.mark.parametrize("from_embedder", [False, True])
@pytest.mark.parametrize("problem", ["multi", "regression"])
def test_classifiers(heed, embedder, tmp_path, problem, from_embedder):
    table, out = (multi_table if problem == "multi" else price_table)(tmp_path / "a.tsv"), tmp_path / "run"
    heed("train", "classifier", table, "--out", out, *(["--from", embedder, "--steps", 60] if from_embedder else SMALL))
    model, loading = AutoModelForSequenceClassification.from_pretrained(out, output_loading_info=True)
    assert not any(loading.values()), loading
    target, wanted = ("food,sky", [1.0, 1.0, 0.0]) if problem == "multi" else ("12345", [12345.0])
    result = model(**AutoTokenizer.from_pretrained(out)(TEXT, return_tensors="pt"), labels=torch.tensor([wanted]))
    ours = heed.json("classify", out, TEXT, "--precision", "f32")
    if problem == "multi":
        assert list(ours["probabilities"].values()) == pytest.approx(result.logits[0].sigmoid().tolist(), abs=1e-5)
    else:
        assert ours["score"] == pytest.approx(result.logits.item(), rel=1e-5)
    assert_same_gradients(heed, model, result.loss, out, TEXT, "--target", target)


def test_a_cross_encoder(heed, tmp_path):
    heed("train", "classifier", pair_table(tmp_path / "a.tsv"), "--out", tmp_path / "run", *SMALL)
    theirs = CrossEncoder(str(tmp_path / "run")).predict([(TEXT, OTHER)], activation_fn=torch.nn.Identity())
    ours = heed.json("classify", tmp_path / "run", TEXT, OTHER, "--precision", "f32")
    assert ours["score"] == pytest.approx(theirs[0], rel=1e-4)


def test_an_embedder_in_sentence_transformers(heed, embedder):
    theirs = SentenceTransformer(str(embedder)).encode([TEXT, OTHER])
    ours = heed.json_lines("embed", embedder, "--precision", "f32", stdin=f"{TEXT}\n{OTHER}")
    for row, vector in zip(ours, theirs, strict=True):
        assert row["vector"] == pytest.approx(vector.tolist(), abs=1e-5)


def vectors_of(model, folder, texts):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    return torch.cat([model(**tokenizer(text, return_tensors="pt")).last_hidden_state.mean(1) for text in texts])


def test_the_gradients_of_a_scored_pair(heed, embedder):
    model = AutoModel.from_pretrained(embedder)
    first, second = vectors_of(model, embedder, [TEXT, OTHER])
    loss = (torch.cosine_similarity(first, second, 0) - 0.7) ** 2
    assert_same_gradients(heed, model, loss, embedder, f"{TEXT}\t{OTHER}", "--target", 0.7)


@pytest.mark.parametrize(("scored", "parts"), [(True, 1), (False, 1), (False, 3)])
def test_a_training_step(heed, embedder, tmp_path, scored, parts):
    table, out = pair_table(tmp_path / "a.tsv", count=12, seed=5, scored=scored), tmp_path / "run"
    flags = ["--steps", 1, "--batch", 12, "--accumulate", parts, "--dropout", 0, "--precision", "f32"]
    heed("train", "embedder", table, "--valid", table, "--from", embedder, "--out", out, *flags)
    ours = next(json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines() if "train_loss" in line)

    model = AutoModel.from_pretrained(embedder)
    columns = list(zip(*(line.split("\t") for line in table.read_text().splitlines()[1:]), strict=True))
    firsts, seconds = (torch.nn.functional.normalize(vectors_of(model, embedder, texts)) for texts in columns[:2])
    if scored:
        scores = torch.tensor([float(score) for score in columns[2]])
        wanted = (scores - scores.min()) / (scores.max() - scores.min())
        loss = torch.nn.functional.mse_loss((firsts * seconds).sum(1), wanted)
    else:
        loss = torch.nn.functional.cross_entropy(20 * firsts @ seconds.T, torch.arange(12))
    loss.backward()
    norm = torch.cat([value.grad.flatten() for value in model.parameters() if value.grad is not None]).norm()
    assert [ours["train_loss"], ours["gradient_norm"]] == pytest.approx([loss.item(), norm.item()], rel=1e-4)
