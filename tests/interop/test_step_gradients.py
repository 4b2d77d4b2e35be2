"""The loss and the gradients that `heed step` shows are PyTorch's."""

import re
from types import SimpleNamespace

import pytest
import torch
import transformers

SMALL = ["--layers", 2, "--heads", 2, "--width", 32, "--batch", 8, "--lr", 0.005, "--steps", 60, "--dropout", 0.1]
IGNORED = -100


def next_tokens(model, tokenizer, inputs, target):
    return inputs.input_ids


def masked_words(model, tokenizer, inputs, target):
    labels = torch.full_like(inputs.input_ids, IGNORED)
    labels[inputs.input_ids == tokenizer.mask_token_id] = torch.tensor(tokenizer(target).input_ids[1:-1])
    return labels


def target_tokens(model, tokenizer, inputs, target):
    return tokenizer(target, return_tensors="pt").input_ids


def label(model, tokenizer, inputs, target):
    return torch.tensor([model.config.label2id[target]])


def word_tags(model, tokenizer, inputs, target):
    words, tags = inputs.word_ids(), [model.config.label2id[tag] for tag in target.split()]
    return torch.tensor(
        [[IGNORED if word is None or word in words[:i] else tags[word] for i, word in enumerate(words)]]
    )


KINDS = {
    "gpt": ("CausalLM", "toy:stories", "Once upon a time, a cat", None, next_tokens),
    "bert": ("MaskedLM", "toy:sentences-vi", "con [MASK] nằm trên tấm [MASK]", "mèo thảm", masked_words),
    "t5": ("Seq2SeqLM", "toy:translate", "where is my black cat?", "con mèo đen của tôi", target_tokens),
    "classifier": ("SequenceClassification", "toy:reviews", "not bad at all", "negative", label),
    "tagger": ("TokenClassification", "toy:names", "Zebedee lives in Paris", "B-PER O O B-LOC", word_tags),
}


@pytest.fixture(scope="module", params=[f"{kind} {recipe}" for kind in KINDS for recipe in ("classic", "modern")])
def run(request, heed, tmp_path_factory):
    kind, recipe = request.param.split()
    folder = tmp_path_factory.mktemp(kind) / "run"
    head, corpus, text, target, labels_of = KINDS[kind]
    heed("train", kind, corpus, "--recipe", recipe, "--out", folder, *SMALL)
    model = getattr(transformers, f"AutoModelFor{head}").from_pretrained(folder).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(text, return_tensors="pt")
    loss = model(input_ids=inputs.input_ids, labels=labels_of(model, tokenizer, inputs, target)).loss
    loss.backward()
    gradients = {name: parameter.grad for name, parameter in model.named_parameters()}
    return SimpleNamespace(
        arguments=["step", folder, text, *(["--target", target] if target else [])],
        loss=loss.item(),
        gradients=gradients,
        slack=1e-6 * torch.cat([gradient.flatten() for gradient in gradients.values()]).norm().item(),
    )


def test_same_loss_and_norms(heed, run):
    last = heed.json_lines(*run.arguments)[-1]
    assert last["loss"] == pytest.approx(run.loss, rel=1e-4)
    assert last["parameters"].keys() == run.gradients.keys()
    for name, theirs in run.gradients.items():
        assert last["parameters"][name] == pytest.approx(theirs.norm().item(), rel=1e-4, abs=run.slack), name


def read_table(reply, rank):
    """Blocks of columns, each under a line of their numbers. A matrix's rows start with theirs."""
    blocks = [block.replace("(continued)", "").strip().splitlines()[1:] for block in reply.strip().split("\n\n")[1:]]
    parts = [torch.tensor([[float(cell) for cell in row.split()[rank - 1 :]] for row in block]) for block in blocks]
    return torch.cat(parts, dim=1)


def test_same_elements(heed, run):
    commands = [f"grad {name}[{', '.join(':' * gradient.dim())}]" for name, gradient in run.gradients.items()]
    done = heed(*run.arguments, stdin="\n".join(["digits 9", "end", *commands, "quit"]))
    _, _, end, *tables, _ = (reply.split("\n\n", 1)[-1] for reply in done.stdout.split("(step) "))
    assert float(re.search(r"loss = (\S+)", end)[1]) == pytest.approx(run.loss, rel=1e-4)
    for (name, theirs), table in zip(run.gradients.items(), tables, strict=True):
        ours = read_table(table, theirs.dim()).reshape(theirs.shape)
        assert (ours - theirs).norm() <= 1e-4 * theirs.norm() + run.slack, name
