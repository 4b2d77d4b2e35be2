"""The numbers in a page of `heed explain` are PyTorch's: the loss, every parameter's gradient, and the attention."""

import base64
import json
import re
from types import SimpleNamespace

import pytest
import torch
import transformers

SMALL = ["--layers", 2, "--heads", 2, "--width", 32, "--steps", 40]
WIDE = ["--layers", 1, "--heads", 4, "--width", 384, "--steps", 2, "--batch", 2, "--context", 32]
LONG = [*SMALL, "--steps", 800]  # or a classifier would stay its linear start, with many weights at 0
MODERN = ["--recipe", "modern"]
# The class that opens it, how it is trained, the text and the target.
CASES = {
    "gpt": ("CausalLM", ["gpt", "toy:sentences", *SMALL], "the cat sat on the mat", None),
    "sliced": ("CausalLM", ["gpt", "toy:sentences", *WIDE], "the cat sat on the mat", None),
    "llama": ("CausalLM", ["gpt", "toy:sentences", *MODERN, *SMALL], "the cat sat on the mat", None),
    "sliced-llama": ("CausalLM", ["gpt", "toy:sentences", *MODERN, *WIDE], "the cat sat on the mat", None),
    "modernbert": ("MaskedLM", ["bert", "toy:sentences", *MODERN, *SMALL], "the [MASK] sat on the mat", "cat"),
    "bert": ("MaskedLM", ["bert", "toy:sentences", *SMALL], "the [MASK] sat on the mat", "cat"),
    "classifier": ("SequenceClassification", ["classifier", "toy:reviews", *LONG], "not bad at all", "negative"),
    "tagger": ("TokenClassification", ["tagger", "toy:names", *SMALL], "she lives in the town", "O O O O B-LOC"),
    "t5": ("Seq2SeqLM", ["t5", "toy:translate", *SMALL], "I like your red hat", "tôi thích con mèo"),
}


def labels_for(kind, model, tokenizer, inputs, target):
    ids = inputs.input_ids
    if kind == "CausalLM":
        return ids
    if kind == "MaskedLM":
        return torch.where(ids == tokenizer.mask_token_id, tokenizer.convert_tokens_to_ids(target), -100)
    if kind == "SequenceClassification":
        return torch.tensor([model.config.label2id[target]])
    if kind == "Seq2SeqLM":
        return tokenizer(target, return_tensors="pt").input_ids
    words, tags = inputs.word_ids(), [model.config.label2id[tag] for tag in target.split()]
    return torch.tensor([[-100 if word is None or word in words[:i] else tags[word] for i, word in enumerate(words)]])


@pytest.fixture(scope="module", params=CASES)
def both(request, heed, tmp_path_factory):
    kind, training, text, target = CASES[request.param]
    folder = tmp_path_factory.mktemp(request.param)
    heed("train", *training, "--out", folder / "run")
    heed("explain", folder / "run", text, *(["--target", target] if target else []), "--out", folder / "page.html")
    page = json.loads(re.search(r'id="data">(.*?)</script>', (folder / "page.html").read_text(), re.S)[1])["pass"]
    assert any(len(axis["kept"]) < axis["size"] for axis in page["axes"]) == request.param.startswith("sliced")

    model = getattr(transformers, f"AutoModelFor{kind}").from_pretrained(folder / "run", attn_implementation="eager")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder / "run")
    inputs = tokenizer(text, return_tensors="pt")
    labels = labels_for(kind, model, tokenizer, inputs, target)
    output = model(input_ids=inputs.input_ids, labels=labels, output_attentions=True)
    if kind == "Seq2SeqLM":
        in_turn = zip(output.decoder_attentions, output.cross_attentions, strict=True)
        attentions = [*output.encoder_attentions, *(weights for pair in in_turn for weights in pair)]
    else:
        attentions = output.attentions
    for weights in attentions:
        weights.retain_grad()
    output.loss.backward()
    floor = 1e-6 * torch.cat([parameter.grad.flatten() for parameter in model.parameters()]).norm().item()
    return SimpleNamespace(page=page, model=model, loss=output.loss.item(), attentions=attentions, floor=floor)


def numbers(page, place):
    return torch.frombuffer(bytearray(base64.b64decode(page["numbers"][place] + "==")), dtype=torch.float32)


def assert_close(ours, theirs, floor, name):
    assert (ours - theirs.flatten()).norm() <= 1e-4 * theirs.norm() + floor, name


def test_the_loss_and_the_table_of_norms(both):
    assert both.page["loss"] == pytest.approx(both.loss, rel=1e-4)
    theirs = {name: parameter.grad.norm().item() for name, parameter in both.model.named_parameters()}
    ours = {parameter["name"]: parameter["norm"] for parameter in both.page["parameters"]}
    assert ours == pytest.approx(theirs, rel=1e-4, abs=both.floor)


def matrices_of(model):
    """Each parameter's name, value and gradient, as the page holds them: some families join or transpose theirs."""
    for name, parameter in model.named_parameters():
        pair = [torch.atleast_2d(tensor) for tensor in (parameter.detach(), parameter.grad)]
        count = {"c_attn": 3, "Wqkv": 3, "Wi": 2}.get(name.split(".")[-2], 1)
        parts = zip(*(tensor.chunk(count, -1 if "c_attn" in name else 0) for tensor in pair), strict=True)
        for value, gradient in parts:
            yield (name, value.T, gradient.T) if re.search(r"\.c_\w+\.weight", name) else (name, value, gradient)


def test_every_parameters_gradient(both):
    """A parameter of the page is told by its values, so no table of names is taken on trust."""
    left = list(matrices_of(both.model))
    for node in (node for node in both.page["nodes"] if node["op"] == "parameter"):
        rows, columns = (both.page["axes"][node[axis]] for axis in ("rows", "columns"))
        shape, ours = (rows["size"], columns["size"]), numbers(both.page, node["value"])
        kept = torch.tensor(rows["kept"])[:, None], torch.tensor(columns["kept"])
        (match,) = [i for i, (_, x, _) in enumerate(left) if x.shape == shape and x[kept].flatten().equal(ours)]
        name, _, gradient = left.pop(match)
        assert_close(numbers(both.page, node["gradient"]), gradient[kept], both.floor, name)
    assert [name for name, _, _ in left] == []


def test_a_slice_of_a_rotated_head_holds_whole_pairs(both):
    rotations = [node for node in both.page["nodes"] if node["op"] == "rotary"]
    assert bool(rotations) == (both.model.config.model_type in ("llama", "modernbert"))
    for axis in (both.page["axes"][node["columns"]] for node in rotations):
        half = axis["size"] // axis["heads"] // 2
        first_halves = [channel for channel in axis["kept"] if channel // half % 2 == 0]
        assert sorted([*first_halves, *(channel + half for channel in first_halves)]) == axis["kept"] != []


def test_every_attention_weight_and_its_gradient(both):
    ours = sorted((node for node in both.page["nodes"] if node["op"] == "softmax"), key=lambda node: node["order"])
    for node, theirs in zip(ours, both.attentions, strict=True):
        assert_close(numbers(both.page, node["value"]), theirs.detach(), 0, node["path"])
        assert_close(numbers(both.page, node["gradient"]), theirs.grad, both.floor, node["path"])
