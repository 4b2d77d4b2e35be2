"""heed's default classifier beside the peer that a user would try first, on several sets at several sizes.

From scratch the peer is a TF-IDF SVM. With --from, it is logistic regression on that model's frozen vectors. Both sides
learn from the same rows. Prints one JSON line a case.
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

Rows = list[list[str]]  # each a text and its label


def read(path: Path) -> Rows:
    return [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n")[1:] if line]


def draw(rows: Rows, size: int, seed: int) -> Rows:
    by_label = defaultdict(list)
    for row in random.Random(seed).sample(rows, len(rows)):
        by_label[row[1]].append(row)
    return [row for group in by_label.values() for row in group[: size or None]]


def run(given: argparse.Namespace, folder: str, *args: str) -> list[Any]:
    threads = ["--threads", given.threads] if given.threads else []
    done = subprocess.run([given.heed, *args, *threads, "--json"], cwd=folder, check=True, stdout=subprocess.PIPE)
    return [json.loads(line) for line in done.stdout.splitlines()]


def answer_each(given: argparse.Namespace, folder: str, command: str, model: str, texts: Sequence[str]) -> list[Any]:
    Path(folder, "in.txt").write_text("\n".join(texts), encoding="utf-8")
    return run(given, folder, command, model, "--file", "in.txt")


def peer(given: argparse.Namespace, folder: str, train: Rows, texts: Sequence[str]) -> list[str]:
    known, labels = zip(*train, strict=True)
    if given.start:
        vectors = np.array(
            [row["vector"] for row in answer_each(given, folder, "embed", given.start, [*known, *texts])]
        )
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        fitted = LogisticRegression(C=100, max_iter=1000).fit(vectors[: len(known)], labels)
        return list(fitted.predict(vectors[len(known) :]))
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\S+")
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return list(make_pipeline(make_union(words, characters), LinearSVC(C=0.5)).fit(known, labels).predict(texts))


def calibration_error(confidence: Sequence[float], right: Sequence[bool]) -> float:
    """The expected gap between confidence and accuracy, over ten bins."""
    gaps = [0.0] * 10
    for probability, is_right in zip(confidence, right, strict=True):
        gaps[min(int(10 * probability), 9)] += probability - is_right
    return sum(map(abs, gaps)) / len(right)


def trial(given: argparse.Namespace, train: Rows, dev: Rows) -> list[float]:
    texts, gold = zip(*dev, strict=True)
    with tempfile.TemporaryDirectory() as folder:
        lines = "".join(f"{text}\t{label}\n" for text, label in train)
        Path(folder, "train.tsv").write_text(f"text\tlabel\n{lines}", encoding="utf-8")
        start = ["--from", given.start] if given.start else []
        began = time.perf_counter()
        run(given, folder, "train", "classifier", "train.tsv", "--out", "model", *start)
        seconds = time.perf_counter() - began
        said = answer_each(given, folder, "classify", "model", texts)
        peers = peer(given, folder, train, texts)
    right = [answer["label"] == label for answer, label in zip(said, gold, strict=True)]
    confidence = [max(answer["probabilities"].values()) for answer in said]
    return [np.mean(right), np.mean(np.array(peers) == gold), calibration_error(confidence, right), seconds]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run panel", description=__doc__)
    parser.add_argument("heed", help=argparse.SUPPRESS)
    parser.add_argument("folders", nargs="+", type=Path, help="each has train.tsv and dev.tsv: a text and a label")
    parser.add_argument("--sizes", nargs="+", type=int, default=[8, 64, 0], help="rows a class; 0 is all")
    parser.add_argument("--from", dest="start", metavar="MODEL", help="a Hugging Face name, or an absolute path")
    parser.add_argument("--threads")
    given = parser.parse_args()
    for folder in given.folders:
        rows, dev = read(folder / "train.tsv"), read(folder / "dev.tsv")
        if given.start:
            dev = random.Random(0).sample(dev, min(len(dev), 1000))
        for size in given.sizes:
            seeds = range(3 if size == 8 and not given.start else 1)
            means = np.mean([trial(given, draw(rows, size, seed), dev) for seed in seeds], axis=0).round(3).tolist()
            scores = dict(zip(["heed", "peer", "calibration", "seconds"], means, strict=True))
            print(json.dumps({"set": folder.name, "size": size, **scores}), flush=True)


if __name__ == "__main__":
    main()
