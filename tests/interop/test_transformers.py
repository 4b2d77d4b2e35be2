"""A folder that heed trains means the same to `transformers`."""

import unicodedata
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

CONTEXT = 64
SMALL = ["--layers", 2, "--heads", 2, "--width", 32, "--context", CONTEXT, "--batch", 8, "--lr", 0.01]
F32 = ["--precision", "f32"]
RUNS = {
    "english-char": ["toy:stories", "--tokenizer", "char"],
    "english-bpe": ["toy:stories", "--tokenizer", "bpe", "--vocab", 400, "--dropout", 0.1],
    "vietnamese-char": ["toy:stories-vi", "--tokenizer", "char", "--activation", "relu"],
    "vietnamese-bpe": ["toy:stories-vi", "--tokenizer", "bpe", "--vocab", 400, "--activation", "gelu"],
}
AWKWARD_TEXTS = [
    "  two spaces,\ta tab\n\nand it's 1234 ",
    "má mà mạ",
    unicodedata.normalize("NFD", "tiếng Việt"),
    "never seen: 漢字 🙂🙂 ß",
    "one<|endoftext|>two",
]


@pytest.fixture(scope="module", params=RUNS)
def run(request, heed, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param) / "run"
    corpus, *flags = RUNS[request.param]
    heed("train", "gpt", corpus, "--out", folder, "--steps", 150, *SMALL, *flags)
    model, loading = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True)
    return SimpleNamespace(
        folder=folder,
        text=heed("toy", corpus.removeprefix("toy:")).stdout[:3000],
        model=model,
        loading=loading,
        tokenizer=AutoTokenizer.from_pretrained(folder),
    )


def test_every_tensor_finds_its_place(run):
    assert {"missing_keys", "unexpected_keys", "mismatched_keys"} <= run.loading.keys()
    assert not any(run.loading.values()), run.loading
    assert type(run.model).__name__ == "GPT2LMHeadModel"
    assert run.model.dtype == torch.float32
    assert len(run.tokenizer) == run.model.config.vocab_size


def test_same_ids(heed, run):
    for text in [run.text, *AWKWARD_TEXTS]:
        assert run.tokenizer(text).input_ids == heed.json("tokenize", run.folder, text)["ids"], text
    assert run.tokenizer.decode(run.tokenizer(run.text).input_ids) == run.text


def test_same_loss(heed, run, tmp_path):
    file = tmp_path / "text.txt"
    file.write_text(run.text, encoding="utf-8")
    ids = torch.tensor(run.tokenizer(run.text).input_ids)
    with torch.no_grad():
        logits = torch.cat([run.model(window[None]).logits[0] for window in ids[:-1].split(CONTEXT)])
    loss = torch.nn.functional.cross_entropy(logits, ids[1:]).item()
    assert loss < 0.8 * torch.tensor(run.model.config.vocab_size).log(), "an untrained model would prove little"
    assert heed.json("eval", run.folder, file, *F32)["loss"] == pytest.approx(loss, rel=1e-5)


def test_same_greedy_text(heed, run):
    written = set()
    for prompt in (run.text[:length] for length in (1, 6, 11, 19, 30)):
        ours = heed.json("generate", run.folder, prompt, "--temperature", 0, "--max-tokens", 20, *F32)
        inputs = run.tokenizer(prompt, return_tensors="pt")
        theirs = run.model.generate(**inputs, do_sample=False, max_new_tokens=20)[0, inputs.input_ids.shape[1] :]
        assert ours["ids"] == theirs.tolist()
        assert ours["text"] == run.tokenizer.decode(theirs)
        written.update(ours["ids"])
    assert len(written) > 3, "a model that repeats one token would prove little"


def test_heed_opens_the_folder_once_transformers_has_saved_it_again(heed, run, tmp_path):
    run.model.save_pretrained(tmp_path)
    run.tokenizer.save_pretrained(tmp_path)
    flags = [run.text[:20], "--max-tokens", 30, *F32]
    assert heed.json("generate", tmp_path, *flags) == heed.json("generate", run.folder, *flags)


@pytest.mark.parametrize("flags", [["--norm", "post"], ["--positions", "sinusoidal"]])
def test_a_model_that_is_not_gpt2_is_refused_and_not_misread(heed, tmp_path, flags):
    heed("train", "gpt", "toy:stories", "--out", tmp_path / "run", "--steps", 2, *SMALL, *flags)
    with pytest.raises(ValueError, match="model type `heed"):
        AutoModelForCausalLM.from_pretrained(tmp_path / "run")
    assert len(heed.json("generate", tmp_path / "run", "Once", "--max-tokens", 3)["ids"]) == 3
