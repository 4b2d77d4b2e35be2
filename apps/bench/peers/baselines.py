#!/usr/bin/env python3
"""heed's default tagger, masked LM and translator beside a baseline that only counts, at several sizes.

Prints one JSON line a case. For the masked LM it gives a loss, so lower is better.
"""

import argparse
import json
import math
import random
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sacrebleu
from sklearn.feature_extraction.text import TfidfVectorizer

Heed = Callable[..., list[Any]]


def entities(tags: list[str]) -> set[tuple[int, int, str]]:
    found, start = set(), 0
    for i, tag in enumerate([*tags, "O"]):
        if i > 0 and tags[i - 1] != "O" and tag != "I" + tags[i - 1][1:]:
            found.add((start, i, tags[i - 1][2:]))
        if i == 0 or tag != "I" + tags[i - 1][1:]:
            start = i
    return found


def tagger(heed: Heed, train: list[str], dev: list[str]) -> tuple[float, float]:
    """Against each word's commonest tag."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for line in "\n".join(train).split("\n"):
        for key in (line.split()[0], ""):
            counts[key][line.split()[-1]] += 1
    rows = [line.split() for line in "\n".join(dev).split("\n")]
    gold, said = [row[-1] for row in rows], [counts.get(row[0], counts[""]).most_common(1)[0][0] for row in rows]
    (ours,) = heed("eval", "model", "dev")
    if "entity_f1" not in ours:
        return ours["accuracy"], sum(a == b for a, b in zip(gold, said, strict=True)) / len(gold)
    return ours["entity_f1"], 2 * len(entities(gold) & entities(said)) / (len(entities(gold)) + len(entities(said)))


def bert(heed: Heed, _train: list[str], _dev: list[str]) -> tuple[float, float]:
    """Against the frequencies of its own tokens."""
    seen, asked = (
        Counter(token for row in heed("tokenize", "model", "--file", name) for token in row["ids"][1:-1])
        for name in ("train", "dev")
    )
    total = seen.total() + len(seen | asked)
    loss = -sum(count * math.log((seen[token] + 1) / total) for token, count in asked.items()) / asked.total()
    return heed("eval", "model", "dev")[0]["loss"], loss


def t5(heed: Heed, train: list[str], dev: list[str]) -> tuple[float, float]:
    """Against the target of the nearest source, by chrF."""
    (sources, targets), (asked, gold) = (zip(*(row.split("\t") for row in rows), strict=True) for rows in (train, dev))
    words = TfidfVectorizer()
    known = words.fit_transform(sources)
    said = [targets[i] for i in (words.transform(asked) @ known.T).toarray().argmax(1)]
    return heed("eval", "model", "dev")[0]["chrf"], sacrebleu.corpus_chrf(said, [list(gold)]).score


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run baselines", description=__doc__)
    parser.add_argument("heed", help=argparse.SUPPRESS)
    parser.add_argument("kind", choices=["tagger", "bert", "t5"])
    parser.add_argument("files", nargs=2, type=Path, help="to train and to test: CoNLL, lines, or TSV with no header")
    parser.add_argument("--sizes", nargs="+", type=int, default=[300, 3000], help="sentences, lines or rows")
    parser.add_argument("--threads")
    given = parser.parse_args()
    gap = "\n\n" if given.kind == "tagger" else "\n"
    rows, dev = (file.read_text(encoding="utf-8").strip().split(gap) for file in given.files)
    for size in given.sizes:
        train = random.Random(0).sample(rows, min(size, len(rows)))
        with tempfile.TemporaryDirectory() as folder:

            def heed(*args: str, folder: str = folder) -> list[Any]:
                command = [given.heed, *args, "--json", *(["--threads", given.threads] if given.threads else [])]
                done = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE)
                return [json.loads(line) for line in done.stdout.splitlines()]

            for name, part in (("train", train), ("dev", dev)):
                Path(folder, name).write_text(gap.join(part) + "\n", encoding="utf-8")
            seconds = heed("train", given.kind, "train", "--out", "model")[0]["seconds"]
            ours, theirs = {"tagger": tagger, "bert": bert, "t5": t5}[given.kind](heed, train, dev)
        scores = {"heed": round(ours, 3), "baseline": round(theirs, 3), "seconds": round(seconds)}
        print(json.dumps({"kind": given.kind, "size": len(train), **scores}), flush=True)


if __name__ == "__main__":
    main()
