"""The real GPT-2, T5, Flan-T5 and BART."""

import copy
from functools import lru_cache
from pathlib import Path

import pytest
import torch
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

ARTICLE = Path(__file__).with_name("article.txt").read_text().strip()
GPT2, DISTILGPT2 = "openai-community/gpt2", "distilbert/distilgpt2"
T5, FLAN, BART = "google-t5/t5-small", "google/flan-t5-small", "facebook/bart-large-cnn"
PROMPTS = ["The capital of France is", "Time flies like an arrow, and fruit flies", "Xin chào, tôi tên là"]
REQUESTS = [
    "translate English to German: The house is wonderful.",
    "Please answer the question. What colour is the sky?",
    "The <extra_id_0> walks in <extra_id_1> park",
    "summarize: " + ARTICLE.split("\n")[0],
]
EXAMPLES = {
    GPT2: (PROMPTS[1], ""),
    DISTILGPT2: (PROMPTS[1], ""),
    T5: (REQUESTS[0], "Das Haus ist wunderbar."),
    FLAN: (REQUESTS[1], "It is blue."),
    BART: ("The bridge reopened on Tuesday, after a flood.", "The bridge is open."),
}


@lru_cache(maxsize=1)
def load(folder, is_gpt):
    auto = AutoModelForCausalLM if is_gpt else AutoModelForSeq2SeqLM
    model, loading = auto.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
    assert not loading["missing_keys"] and not loading["mismatched_keys"], loading
    return model, AutoTokenizer.from_pretrained(folder)


def output_for(model, tokenizer, text, target):
    """The logits and the loss."""
    inputs = tokenizer(text, return_tensors="pt")
    if target:
        output = model(**inputs, labels=tokenizer(target, return_tensors="pt").input_ids)
        return output.logits[0], output.loss
    logits = model(**inputs).logits[0]
    return logits, torch.nn.functional.cross_entropy(logits[:-1], inputs.input_ids[0, 1:])


def check_same_text(folder, is_gpt, text, ours, **settings):
    model, tokenizer = load(folder, is_gpt)
    inputs = tokenizer(text, return_tensors="pt")
    theirs = model.generate(**inputs, **settings)[0].tolist()[inputs.input_ids.shape[1] if is_gpt else 1 :]
    theirs = theirs[:-1] if theirs[-1] == tokenizer.eos_token_id else theirs
    assert ours["ids"] == theirs, text
    if not set(theirs[1:]) & set(tokenizer.all_special_ids):
        assert ours["text"] == tokenizer.decode(theirs, skip_special_tokens=True)


@pytest.mark.parametrize("name", EXAMPLES)
def test_logits_and_gradients(snapshot, agree, agree_in_gradients, name):
    model, tokenizer = load(snapshot(name), "gpt" in name)
    if "gpt" in name:
        model = copy.deepcopy(model).double()  # in f32, PyTorch's own gradients are off by up to 3e-3 here
    logits, loss = output_for(model, tokenizer, *EXAMPLES[name])
    ours = agree_in_gradients(name, snapshot(name), *EXAMPLES[name], model, loss)
    model.zero_grad()
    agree(f"{name}: logits", ours, logits)


@pytest.mark.parametrize("beams", [1, 4])
@pytest.mark.parametrize("name", [GPT2, DISTILGPT2, T5, FLAN])
def test_text(heed, snapshot, name, beams):
    texts = PROMPTS if "gpt" in name else REQUESTS
    flags = ["--beams", beams, "--max-tokens", 24, "--precision", "f32"]
    outputs = heed.json_lines("generate", snapshot(name), *flags, stdin="\n".join(texts))
    for text, ours in zip(texts, outputs, strict=True):
        check_same_text(snapshot(name), "gpt" in name, text, ours, num_beams=beams, max_new_tokens=24)


def test_a_summary_follows_the_models_own_settings(heed, snapshot):
    ours = heed.json("generate", snapshot(BART), ARTICLE, "--precision", "f32")
    assert len(ours["ids"]) >= 55
    check_same_text(snapshot(BART), False, ARTICLE, ours)


def test_a_token_that_only_the_tokenizer_has_is_refused(heed, snapshot):
    assert "<mask>" in heed.error("generate", snapshot(BART), "time <mask> like an arrow")


def test_a_bart_classifies_pairs(heed, snapshot, agree):
    name = "facebook/bart-large-mnli"
    model = AutoModelForSequenceClassification.from_pretrained(snapshot(name), dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(snapshot(name))
    pairs = [("The bridge reopened on Tuesday.", other) for other in ("It is open.", "It is shut.", "Buses use it.")]
    lines = "\n".join("\t".join(pair) for pair in pairs)
    outputs = heed.json_lines("classify", snapshot(name), "--precision", "f32", stdin=lines)
    for pair, ours in zip(pairs, outputs, strict=True):
        theirs = model(**tokenizer(*pair, return_tensors="pt")).logits[0].log_softmax(0)
        agree(f"{name}: log-probabilities", torch.tensor(list(ours["probabilities"].values())).log(), theirs)


@pytest.mark.parametrize("name", [DISTILGPT2, T5, FLAN, BART])
def test_a_fine_tuned_model_opens_in_transformers(heed, snapshot, agree, tmp_path, name):
    is_gpt, table, folder = "gpt" in name, tmp_path / "pairs.tsv", tmp_path / "run"
    source, target = "The bridge is open.", "Die Brücke ist offen."
    table.write_text(f"source\ttarget\n{source}\t{target}\n")
    flags = ["--valid", table, "--steps", 2, "--precision", "f32", "--out", folder]
    loss = heed.json("train", "gpt" if is_gpt else "t5", table, "--from", snapshot(name), *flags)["valid_loss"]

    model, tokenizer = load(folder, is_gpt)
    inputs = tokenizer(source, return_tensors="pt")
    labels = tokenizer(target, return_tensors="pt").input_ids
    if is_gpt:
        ids = torch.cat([inputs.input_ids, labels], 1)
        inputs, labels = {"input_ids": ids}, ids.where(torch.arange(ids.shape[1]) >= inputs.input_ids.shape[1], -100)
    agree(f"{name}: loss once fine-tuned", loss, model(**inputs, labels=labels).loss)
    flags = ["--beams", 2, "--max-tokens", 8, "--min-tokens", 0, "--precision", "f32"]
    ours = heed.json("generate", folder, source, *flags)
    check_same_text(folder, is_gpt, source, ours, num_beams=2, max_new_tokens=8, min_length=0)
