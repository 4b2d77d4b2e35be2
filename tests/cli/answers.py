"""Tables for the kinds of answer beyond one label, made from a rule that the tests know."""

import random

TOPICS = {"food": "rice soup bread noodle", "sky": "cloud rain wind storm", "sport": "ball race goal team"}
FILLERS = [f"w{i}" for i in range(40)]


def text_about(rng, topics):
    words = [*rng.sample(FILLERS, 3), *(rng.choice(TOPICS[topic].split()) for topic in topics)]
    return " ".join(rng.sample(words, len(words)))


def label_sets(count, seed=0):
    rng = random.Random(seed)
    sets = [[topic for topic in TOPICS if rng.random() < 0.4] for _ in range(count)]
    return [(text_about(rng, topics), topics) for topics in sets]


def price_of(topics):
    return 50_000 + 20_000 * ("food" in topics) - 30_000 * ("sky" in topics)


def write(path, header, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in [header, *rows]), encoding="utf-8")
    return path


def multi_table(path, count=300, seed=0):
    return write(path, ["text", "labels"], [(text, ",".join(topics)) for text, topics in label_sets(count, seed)])


def price_table(path, count=300, seed=0):
    rng = random.Random(seed)
    rows = [(text, round(price_of(topics) + rng.gauss(0, 1000))) for text, topics in label_sets(count, seed)]
    return write(path, ["text", "price"], rows)


def pair_table(path, count=300, seed=0, scored=True):
    """With scores, a third of the pairs have one topic. Without, all do."""
    rng = random.Random(seed)
    topics = [rng.choices(list(TOPICS), k=2) if scored else [rng.choice(list(TOPICS))] * 2 for _ in range(count)]
    rows = [(text_about(rng, [a]), text_about(rng, [b]), (4 if a == b else 1) + rng.random()) for a, b in topics]
    columns = 3 if scored else 2
    return write(path, ["sentence1", "sentence2", "score"][:columns], [row[:columns] for row in rows])
