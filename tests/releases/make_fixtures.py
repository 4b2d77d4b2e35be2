"""Adds the runs of a release, which every later one must open and resume:  make_fixtures.py HEED VERSION

It needs PyTorch and transformers. A release's folder is never made again, and never edited.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
import transformers

SIZE = "--layers 1 --heads 2 --width 8 --context 32"
LENGTH = "--dropout 0.1 --batch 4 --steps 60 --valid-every 5 --precision f32"
DATA = {
    "stories.txt": "stories-vi",
    "reviews.tsv": "reviews",
    "translate.tsv": "translate",
    "names.conll": "names",
    "chats.jsonl": "chats",
}
RUNS = {
    "gpt": ("gpt stories.txt --tokenizer bpe --vocab 270", "AutoModelForCausalLM"),
    "modern-gpt": ("gpt stories.txt --tokenizer char --recipe modern", "AutoModelForCausalLM"),
    "bert": ("bert reviews.tsv", "AutoModelForMaskedLM"),
    "t5": ("t5 translate.tsv --tokenizer char", "AutoModelForSeq2SeqLM"),
    "classifier": ("classifier reviews.tsv --patience 100", "AutoModelForSequenceClassification"),
    "tagger": ("tagger names.conll --patience 100", "AutoModelForTokenClassification"),
    "multi-label": ("classifier topics.tsv --problem multi --patience 100", "AutoModelForSequenceClassification"),
    "regression": ("classifier lengths.tsv --problem regression --patience 100", "AutoModelForSequenceClassification"),
    "embedder": ("embedder reviews.tsv", "AutoModel"),
    "chats": ("gpt chats.jsonl --tokenizer bpe --vocab 400", "AutoModelForCausalLM"),
    "adapters": ("gpt stories.txt --from gpt --lora 2", "AutoModelForCausalLM"),
    "frozen": ("classifier reviews.tsv --from bert --freeze --patience 100", "AutoModelForSequenceClassification"),
}
TEXT = "the film was not good"


def train_and_stop(command: list[str], out: Path) -> None:
    """The reference kernels are slow enough for the signal to come early in the run."""
    environment = os.environ | {"HEED_KERNELS": "reference"}
    with subprocess.Popen([*command, "--out", str(out)], env=environment, stderr=subprocess.DEVNULL) as process:
        while not (out / "model.safetensors").exists():
            time.sleep(0.0002)
        process.send_signal(signal.SIGTERM)
    if process.returncode != 130:
        sys.exit(f"{out} was not stopped in time")


def read_by_transformers(folder: Path, auto_class: str) -> dict[str, list[float]]:
    """The ids of TEXT, and what heed can show too: a writer's loss, a classifier's answer, or the mean vector."""
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(TEXT, return_tensors="pt")["input_ids"]
    model = getattr(transformers, auto_class).from_pretrained(folder).eval()
    with torch.no_grad():
        if "LM" in auto_class and "Masked" not in auto_class:
            numbers = [model(inputs, labels=inputs).loss.item()]
        elif "Sequence" in auto_class:
            logits = model(inputs).logits[0]
            answers = {"regression": logits, "multi_label_classification": logits.sigmoid()}
            numbers = answers.get(model.config.problem_type, logits.softmax(-1)).tolist()
        else:
            vector = model.base_model(inputs).last_hidden_state[0].mean(0)
            numbers = (vector / vector.norm() if (folder / "modules.json").exists() else vector).tolist()
    return {"ids": inputs[0].tolist(), "numbers": numbers}


def main(heed: str, version: str) -> None:
    heed = str(Path(heed).resolve())
    release = Path(__file__).resolve().parent / version
    release.mkdir()
    os.chdir(release)
    for name, toy in DATA.items():
        lines = subprocess.check_output([heed, "toy", toy]).splitlines(keepends=True)
        Path(name).write_bytes(b"".join(lines[: 300 if name.endswith("conll") else 30]))
    rows = [line.split("\t") for line in Path("reviews.tsv").read_text().splitlines()[1:]]
    topics = [f"{text}\t{label}{',denied' * (' not ' in text)}\n" for text, label in rows]
    Path("topics.tsv").write_text("".join(["text\tlabels\n", *topics]))
    Path("lengths.tsv").write_text("".join(["text\tscore\n", *(f"{text}\t{len(text) / 10}\n" for text, _ in rows)]))

    expected = {}
    for name, (words, auto_class) in RUNS.items():
        command = ["train", *words.split(), *([] if "--from" in words else SIZE.split()), *LENGTH.split()]
        train_and_stop([heed, *command], Path(name))
        unbroken = Path(tempfile.mkdtemp())
        subprocess.run([heed, *command, "--out", unbroken], check=True, capture_output=True)
        lines = map(json.loads, (unbroken / "metrics.jsonl").read_text().splitlines())
        losses = [line["train_loss"] for line in lines if "train_loss" in line]
        shutil.rmtree(unbroken)
        expected[name] = {"command": command, "losses": losses, "text": TEXT}
        expected[name] |= read_by_transformers(Path(name), auto_class)
    adapter = Path("adapters/adapter/adapter_config.json")  # it names its base by a path, which must hold anywhere
    adapter.write_text(adapter.read_text().replace(f"{release}/", ""))
    Path("expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
