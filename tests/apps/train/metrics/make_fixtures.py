"""Writes expected.json: the scores of sacrebleu, rouge-score, seqeval, scikit-learn and scipy on seeded inputs.

pip install sacrebleu rouge-score seqeval scikit-learn scipy && python make_fixtures.py
"""

import json
import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from scipy.stats import binomtest, bootstrap, spearmanr
from seqeval import metrics as entity_metrics
from seqeval.metrics.sequence_labeling import get_entities
from sklearn import metrics as class_metrics

PIECES = ["the", "The", "cat", "mèo", "đường", "猫", "it's", "well-known", "3.5", "1,000", "7-up", "4.", ".5", "a.b"]
PIECES += ["...", ",", "-", "(", ")", "?", "&amp;", "&quot;", "“ồ”"]
PIECES += ["<skipped>", "&amp;lt;", "x-\ny", "a\u00a0b", "$5/kg", "\x1f"]
rng = random.Random(0)


def translation(references: list[str], outputs: list[str]) -> dict[str, object]:
    return {
        "gold": references,
        "predicted": outputs,
        "bleu": sacrebleu.corpus_bleu(outputs, [references]).score,
        "bleu_by_characters": sacrebleu.corpus_bleu(outputs, [references], tokenize="char").score,
        "chrf": sacrebleu.corpus_chrf(outputs, [references]).score,
    }


def noisy_translation(lines: int, noise: float) -> dict[str, object]:
    references = [rng.choices(PIECES, k=rng.randint(1, 10)) for _ in range(lines)]
    outputs = [[rng.choice([*PIECES, ""]) if rng.random() < noise else word for word in line] for line in references]
    return translation([" ".join(line) for line in references], [rng.choice(["", " ", " "]).join(o) for o in outputs])


def entities(places: str) -> dict[str, object]:
    tags = ["O", *(f"{place}-{kind}" for place in places for kind in ("PER", "creative-work"))]
    gold = [rng.choices(tags, k=rng.randint(1, 8)) for _ in range(12)]
    predicted = [[rng.choice(tags) if rng.random() < 0.25 else tag for tag in line] for line in gold]
    return {
        "gold": gold,
        "predicted": predicted,
        "entities": [get_entities(line) for line in gold],
        "precision": entity_metrics.precision_score(gold, predicted),
        "recall": entity_metrics.recall_score(gold, predicted),
        "f1": entity_metrics.f1_score(gold, predicted),
        "f1_by_type": list(entity_metrics.f1_score(gold, predicted, average=None)),
        "accuracy": entity_metrics.accuracy_score(gold, predicted),
    }


def classes() -> dict[str, object]:
    gold = rng.choices(["b", "b", "a", "unseen"], k=40)
    predicted = [label if label != "unseen" and rng.random() < 0.6 else rng.choice("abc") for label in gold]
    precision, recall, f1, _ = class_metrics.precision_recall_fscore_support(gold, predicted, zero_division=0)
    return {
        "gold": gold,
        "predicted": predicted,
        "accuracy": class_metrics.accuracy_score(gold, predicted),
        "macro_f1": class_metrics.f1_score(gold, predicted, average="macro"),
        "precision": list(precision),
        "recall": list(recall),
        "f1": list(f1),
        "confusion": class_metrics.confusion_matrix(gold, predicted).tolist(),
    }


def correlation(levels: int) -> dict[str, object]:
    gold = [rng.randrange(levels) for _ in range(20)]
    predicted = [value + rng.randrange(levels) for value in gold]
    return {"gold": gold, "predicted": predicted, "spearman": spearmanr(gold, predicted).statistic}


def wilson(right: int, rows: int) -> dict[str, object]:
    return {"right": right, "rows": rows, "interval": list(binomtest(right, rows).proportion_ci(method="wilson"))}


def resampled(gold: list, predicted: list, **scores: Callable[[list, list], float]) -> dict[str, object]:
    def interval(score: Callable[[list, list], float]) -> list[float]:
        def of_rows(rows: np.ndarray) -> float:
            return score([gold[i] for i in rows], [predicted[i] for i in rows])

        rows = (np.arange(len(gold)),)
        return list(bootstrap(rows, of_rows, n_resamples=2000, method="percentile", rng=0).confidence_interval)

    return {"gold": gold, "predicted": predicted} | {name: interval(score) for name, score in scores.items()}


def intervals(rows: int) -> dict[str, object]:
    def noisy(items: list, choices: Sequence) -> list:
        return [rng.choice(choices) if rng.random() < 0.4 else item for item in items]

    labels, numbers = rng.choices("aabc", k=rows), rng.choices(range(9), k=rows)
    tags = [rng.choices("OOP", k=3) for _ in range(rows)]
    lines = ["".join(rng.choices("abcd", k=6)) for _ in range(rows)]
    return {
        "classes": resampled(labels, noisy(labels, "abc"), macro_f1=partial(class_metrics.f1_score, average="macro")),
        "correlation": resampled(numbers, noisy(numbers, range(9)), spearman=lambda a, b: spearmanr(a, b).statistic),
        "entities": resampled(
            [[tag.replace("P", "I-P") for tag in line] for line in tags],
            [[tag.replace("P", "I-P") for tag in noisy(line, "OP")] for line in tags],
            f1=entity_metrics.f1_score,
            accuracy=entity_metrics.accuracy_score,
        ),
        "translation": resampled(
            lines,
            ["".join(noisy(list(line), "abcd")) for line in lines],
            bleu=lambda a, b: sacrebleu.corpus_bleu(b, [a], tokenize="char").score,
            chrf=lambda a, b: sacrebleu.corpus_chrf(b, [a]).score,
        ),
    }


def rouge(lines: int) -> dict[str, object]:
    pieces = [piece for piece in PIECES if piece.isascii()] + ["snake_case"]
    gold, predicted = ([" ".join(rng.choices(pieces, k=rng.randint(0, 20))) for _ in range(lines)] for _ in range(2))
    names = ["rouge1", "rouge2", "rougeL"]
    scores = [RougeScorer(names).score(a, b) for a, b in zip(gold, predicted, strict=True)]
    return {"gold": gold, "predicted": predicted} | {
        name: np.mean([s[name].fmeasure for s in scores]) for name in names
    }


UNSPACED = [("我喜欢喝 green 茶。", "我喜欢 green茶"), ("猫が好きです", "犬が好きです"), ("ฉันชอบดื่มน้ำ", "ฉันชอบน้ำ")]
EDGES = [("a b c d e", "a x c y e"), ("a b c d", "a b"), ("a b c d", ""), ("ab", "a b c d e f g"), ("a b", "c d e f")]
expected = {
    "translation": [translation([reference], [output]) for reference, output in EDGES + UNSPACED]
    + [noisy_translation(lines, noise) for lines in (2, 12) for noise in (0, 0.2, 0.7)],
    "entities": [entities(places) for places in ("I", "BI", "BIES")],
    "classes": classes(),
    "correlation": [correlation(levels) for levels in (3, 1000)],
    "wilson": [wilson(right, rows) for right, rows in ((2, 2), (0, 20), (1, 29), (81, 263))],
    "intervals": intervals(80),
    "rouge": [rouge(lines) for lines in (1, 30)],
}
Path(__file__).with_name("expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")
