"""A folder that `--recipe modern` trains is a stock Llama, ModernBERT or gated T5, and one of those trains on."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import transformers

SMALL = ["--layers", 2, "--heads", 2, "--width", 32, "--batch", 8, "--steps", 60]
F32 = ["--precision", "f32"]
TEXT = "Lan lives in the red house"
KINDS = {
    "gpt": ("toy:stories", "CausalLM", "LlamaForCausalLM"),
    "bert": ("toy:sentences", "MaskedLM", "ModernBertForMaskedLM"),
    "classifier": ("toy:reviews", "SequenceClassification", "ModernBertForSequenceClassification"),
    "tagger": ("toy:names", "TokenClassification", "ModernBertForTokenClassification"),
    "t5": ("toy:translate", "Seq2SeqLM", "T5ForConditionalGeneration"),
}


def opened(kind: str, folder: Path) -> SimpleNamespace:
    auto = getattr(transformers, f"AutoModelFor{KINDS[kind][1]}")
    model, loading = auto.from_pretrained(folder, output_loading_info=True)
    assert not any(loading.values()), loading
    assert model.config.architectures == [type(model).__name__] == [KINDS[kind][2]]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return SimpleNamespace(kind=kind, folder=folder, model=model, tokenizer=tokenizer)


@pytest.fixture(scope="module", params=KINDS)
def run(request, heed, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param) / "run"
    heed("train", request.param, KINDS[request.param][0], "--recipe", "modern", "--out", folder, *SMALL)
    return opened(request.param, folder)


@torch.no_grad()
def assert_same_answer(heed, run: SimpleNamespace) -> None:
    inputs = run.tokenizer(TEXT, return_tensors="pt")
    if run.model.can_generate():
        ids = run.model.generate(**inputs, do_sample=False, num_beams=1, max_new_tokens=12)[0].tolist()
        theirs = ids[1 if run.kind == "t5" else inputs.input_ids.shape[1] :]
        ours = heed.json("generate", run.folder, TEXT, "--temperature", 0, "--beams", 1, "--max-tokens", 12, *F32)
        assert ours["ids"] == [token for token in theirs if token != run.tokenizer.eos_token_id] != []
        return
    vector = run.model.base_model(**inputs).last_hidden_state[0].mean(0).tolist()
    assert heed.json("embed", run.folder, TEXT, *F32)["vector"] == pytest.approx(vector, abs=1e-4)
    if run.kind == "classifier":
        theirs = run.model(**inputs).logits[0].softmax(0).tolist()
        ours = heed.json("classify", run.folder, TEXT, *F32)["probabilities"]
        assert [ours[label] for label in run.model.config.id2label.values()] == pytest.approx(theirs, abs=1e-4)


def test_same_answer(heed, run):
    assert run.kind != "t5" or run.model.config.is_gated_act
    assert_same_answer(heed, run)


def test_it_trains_on_once_transformers_has_saved_it_again(heed, run, tmp_path):
    start, tuned = tmp_path / "start", tmp_path / "tuned"
    run.model.save_pretrained(start)
    run.tokenizer.save_pretrained(start)
    assert_same_answer(heed, opened(run.kind, start))
    flags = ("--steps", 3, "--lr", 1e-4, *(("--dropout", 0) if run.kind == "classifier" else ()))
    heed("train", run.kind, KINDS[run.kind][0], "--from", start, "--out", tuned, *flags)
    assert json.loads((tuned / "config.json").read_text()) == json.loads((run.folder / "config.json").read_text())
    assert_same_answer(heed, opened(run.kind, tuned))


@pytest.mark.parametrize("kind", ["classifier", "tagger"])
def test_a_new_head_is_listed_by_the_tensors_that_it_has(heed, tmp_path, kind):
    heed("train", "bert", "toy:sentences", "--recipe", "modern", "--out", tmp_path / "start", *SMALL[:-1], 1)
    said = heed("train", kind, KINDS[kind][0], "--from", tmp_path / "start", "--out", tmp_path / "run", "--steps", 1)
    inherited = opened("bert", tmp_path / "start").model.state_dict()  # with the dense layer and the norm of its head
    head = [name for name in opened(kind, tmp_path / "run").model.state_dict() if name not in inherited]
    assert f"starts fresh: {', '.join(head)}\n" in said.stderr


@pytest.mark.parametrize(
    ("kind", "flags"),
    [
        ("gpt", ["--positions", "rotary"]),
        ("gpt", ["--recipe", "modern", "--norm", "post"]),
        ("bert", ["--recipe", "modern", "--positions", "learned"]),
        ("t5", ["--recipe", "modern", "--positions", "rotary"]),
    ],
)
def test_a_mix_that_no_stock_layout_has_is_refused_and_not_misread(heed, tmp_path, kind, flags):
    heed("train", kind, KINDS[kind][0], "--out", tmp_path / "run", *SMALL[:-1], 2, *flags)
    with pytest.raises(ValueError, match="model type `heed"):
        transformers.AutoModel.from_pretrained(tmp_path / "run")
    assert all(row["passed"] for row in heed.json_lines("gradcheck", tmp_path / "run", "--elements", 1))
