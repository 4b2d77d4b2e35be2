"""Llama 3, the Qwens, ModernBERT with its windows, and MPNet are what `transformers` makes of them."""

import shutil

import pytest
import torch
import transformers
from tiny_models import DECODERS, SIZES, assert_same_gradients, greedy_reply, opened, randomized, save_decoder

F32 = ["--precision", "f32"]
TEXT = "Once upon a time, a zebra's 1234567 friends  WE'LL\n\nkể cho mẹ nghe 🙂 " * 2


@pytest.fixture(scope="module", params=[(name, dtype) for name in DECODERS for dtype in ("float32", "bfloat16")])
def decoder(request, heed, tmp_path_factory):
    family, dtype = request.param
    return save_decoder(heed, family, tmp_path_factory.mktemp(family), getattr(torch, dtype))


def test_a_decoders_tokens_replies_and_gradients(heed, decoder, tmp_path):
    model, tokenizer = opened(decoder), transformers.AutoTokenizer.from_pretrained(decoder)
    assert heed.json("tokenize", decoder, TEXT)["ids"] == tokenizer(TEXT).input_ids
    ours = heed.json("chat", decoder, TEXT.strip(), "--temperature", 0, "--max-tokens", 16, *F32)
    assert ours["ids"] == greedy_reply(model, tokenizer, [TEXT.strip()])
    ids = tokenizer(TEXT[:66], return_tensors="pt").input_ids
    assert_same_gradients(heed, model, model(ids, labels=ids).loss, decoder, TEXT[:66])
    heed("explain", decoder, "Once upon a time", "--out", tmp_path / "page.html")


def test_a_decoder_trains_on_as_the_same_architecture(heed, decoder, tmp_path):
    heed("train", "gpt", "toy:stories", "--from", decoder, "--out", tmp_path, "--steps", 2, "--lr", 1e-9)
    ids = torch.arange(200)[None]
    assert torch.allclose(opened(tmp_path)(ids).logits, opened(decoder)(ids).logits, atol=1e-4)


ENCODERS = {
    "modernbert": SIZES | {"num_hidden_layers": 4, "local_attention": 6, "classifier_pooling": "mean"},
    "mpnet": SIZES,
}


@pytest.fixture(scope="module")
def bert(heed, tmp_path_factory):
    out = tmp_path_factory.mktemp("bert")
    heed("train", "bert", "toy:reviews-test", "--out", out, "--steps", 1, "--context", 128)
    return out


@pytest.mark.parametrize("family", ENCODERS)
def test_an_encoder_classifies_and_trains_on(heed, bert, family, tmp_path):
    start, tuned, tokenizer = tmp_path / "start", tmp_path / "tuned", transformers.AutoTokenizer.from_pretrained(bert)
    labels = {"id2label": {0: "negative", 1: "positive"}, "pad_token_id": 1, "vocab_size": len(tokenizer)}
    config = transformers.AutoConfig.for_model(family, **labels, **ENCODERS[family])
    randomized(transformers.AutoModelForSequenceClassification.from_config(config)).save_pretrained(start)
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(bert / name, start)
    heed("train", "classifier", "toy:reviews-test", "--from", start, "--out", tuned, "--steps", 3)
    text = "the music was lovely but the story was dull and the film was not good " * 2
    ids = tokenizer(text, return_tensors="pt").input_ids
    for folder in (start, tuned):
        model = opened(folder, "SequenceClassification")
        output = model(ids, labels=torch.tensor([1]))
        ours = heed.json("classify", folder, text, *F32)["probabilities"]
        assert ours["positive"] == pytest.approx(output.logits.softmax(1)[0, 1].item(), abs=1e-4)
        assert_same_gradients(heed, model, output.loss, folder, text, "--target", "positive")
