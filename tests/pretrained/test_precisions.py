"""What rounding does to real models. The other tests hold f32, which serves as the measure here, against PyTorch."""

import math
import subprocess
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

ARTICLE = Path(__file__).with_name("article.txt")
TEXT = " ".join(ARTICLE.read_text().split()[:90])
SMOL, DISTILGPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
EXAMPLES = {
    "distilbert/distilbert-base-uncased": (TEXT + " [MASK].", "bridge"),
    "google/flan-t5-small": ("summarize: " + TEXT, " ".join(TEXT.split()[:20])),
    SMOL: (TEXT, ""),
    DISTILGPT2: (TEXT, ""),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_gradients_in_i16_are_no_further_from_f32_than_in_bf16(heed, snapshot, agree, tmp_path, name):
    def matrices_in(precision):
        file = tmp_path / f"{precision}.safetensors"
        command = [heed.binary.with_name("save_gradients"), snapshot(name), *EXAMPLES[name], file, precision]
        subprocess.run(command, check=True)
        matrices = {path: value for path, value in load_file(file).items() if value.dim() == 2 and path != "logits"}
        file.unlink()
        return matrices

    def median_error_in(precision):
        rounded = matrices_in(precision)
        return torch.stack([(rounded[path] - exact[path]).norm() / exact[path].norm() for path in exact]).median()

    exact = matrices_in("f32")
    of_bf16 = median_error_in("bf16")
    agree(f"{name}: median error of a matrix's gradient in bf16", of_bf16, 0, tolerance=0.1)
    agree(f"{name}: median error of a matrix's gradient in i16", median_error_in("i16"), 0, tolerance=of_bf16)


@pytest.mark.parametrize("name", [SMOL, DISTILGPT2])
def test_perplexity_in_8_bits_is_within_a_hundredth(heed, snapshot, agree, tmp_path, name):
    text = tmp_path / "text.txt"
    text.write_text(ARTICLE.read_text() + (Path(__file__).parents[2] / "LICENSE").read_text())
    exact, rounded = (heed.json("eval", snapshot(name), text, "--precision", p)["loss"] for p in ("f32", "int8"))
    assert rounded != exact
    agree(f"{name}: perplexity in int8, relative", math.exp(rounded - exact), 1, tolerance=0.01)
