"""What fill, classify, embed, similar and eval print."""

import math

import pytest

TINY = ("--layers", 1, "--heads", 2, "--width", 32, "--context", 12, "--batch", 8, "--lr", 0.005, "--threads", 1)


def trained(heed, factory, kind, name, text, steps):
    folder = factory.mktemp(kind)
    (folder / name).write_text(text, encoding="utf-8")
    heed("train", kind, folder / name, "--valid", folder / name, "--out", folder / "model", *TINY, "--steps", steps)
    return folder / "model"


@pytest.fixture(scope="module")
def bert(heed, tmp_path_factory):
    text = "time flies like an arrow\nthe cat sleeps\n" * 20
    return trained(heed, tmp_path_factory, "bert", "text.txt", text, 300)


@pytest.fixture(scope="module")
def classifier(heed, tmp_path_factory):
    rows = "a good film,pos\na good book,pos\na bad film,neg\na bad book,neg\n" * 10
    return trained(heed, tmp_path_factory, "classifier", "rows.csv", "text,label\n" + rows, 100)


def test_fill_ranks_tokens_for_each_mask_of_each_line(heed, bert):
    lines = ["time [MASK] like an [MASK]", "", "no mask", "the cat sleeps " * 9 + "the [MASK] sleeps"]
    two, blank, plain, long = (row["masks"] for row in heed.json_lines("fill", bert, stdin="\n".join(lines)))
    assert [guesses[0]["token"] for guesses in two] == ["flies", "arrow"]
    chances = [guess["probability"] for guess in two[0]]
    assert chances == sorted(chances, reverse=True)
    assert two[0][0]["id"] == heed.json("tokenize", bert, "flies")["ids"][1]
    assert (blank, plain, len(long)) == ([], [], 1)
    assert heed("fill", bert, stdin="\n".join(lines)).stdout.count("\n") == 4
    assert "has no [MASK]" in heed.error("fill", bert, "the cat")


def test_a_text_is_classified_alike_alone_or_among_longer_ones(heed, classifier):
    alone = heed.json("classify", classifier, "a bad film")
    lines = "a good book " * 30 + "\n\na bad film\n"
    _, _, among = heed.json_lines("classify", classifier, stdin=lines)
    assert among["label"] == alone["label"] == "neg"
    assert among["probabilities"] == pytest.approx(alone["probabilities"], abs=1e-5)
    assert sum(alone["probabilities"].values()) == pytest.approx(1)
    done = heed("classify", classifier, stdin=lines)
    assert done.stdout.count("\n") == 3
    assert [bool(line) for line in done.stdout.splitlines()] == [True, False, True]
    assert "1 of 3 inputs are longer" in done.stderr


def test_eval_matches_labels_by_name_and_reports_unseen_ones(heed, classifier, tmp_path):
    file = tmp_path / "test.csv"
    file.write_text("label,text\npos,a good film\npos,a good book\npos,a bad book\nneg,a bad film\nmeh,a bad book\n")
    result = heed.json("eval", classifier, file)
    assert (result["examples"], result["accuracy"], result["majority_baseline"]) == (5, 0.6, 0.6)
    assert result["labels"] == ["meh", "neg", "pos"]
    assert result["confusion"] == [[0, 1, 0], [0, 1, 0], [0, 1, 2]]
    assert result["macro_f1"] == pytest.approx((0 + 0.5 + 0.8) / 3)
    assert result["unseen_labels"] == {"meh": 1}
    done = heed("eval", classifier, file)
    assert '"meh" (1)' in done.stderr
    assert all(part in done.stdout for part in ("majority label, pos", "Confusion matrix", "not pos: a bad book"))


def test_similar_is_the_cosine_of_what_embed_gives(heed, bert):
    first, _, second = (row["vector"] for row in heed.json_lines("embed", bert, stdin="time flies\n\nthe cat\n"))
    assert len(first) == 32
    expected = sum(a * b for a, b in zip(first, second, strict=True)) / math.hypot(*first) / math.hypot(*second)
    assert heed.json("similar", bert, "time flies", "the cat")["cosine"] == pytest.approx(expected, abs=1e-5)
    same, blank = heed.json_lines("similar", bert, stdin="the cat\tthe cat\n\n")
    assert (same["cosine"], blank["cosine"]) == (pytest.approx(1), None)
    assert "OTHER" in heed.error("similar", bert, "the cat", status=2)
    assert heed("similar", bert, stdin="the cat\tthe cat\n\n").stderr == ""


def test_a_pair_of_arguments_is_written_whole(heed, bert, tmp_path):
    heed("similar", bert, "time flies", "the cat", "--out", tmp_path / "a.csv")
    assert "text1,text2,cosine\ntime flies,the cat," in (tmp_path / "a.csv").read_text()


def test_scored_pairs_give_a_correlation_and_no_loss(heed, bert, tmp_path):
    pairs = [("a film", "a film"), ("Lan và a cat", "Lan ở a book"), ("time flies like", "a bad Hà Nội")]
    pairs.sort(key=lambda pair: heed.json("similar", bert, *pair)["cosine"])
    rows = [f"{a}\t{b}\t{score}\n" for (a, b), score in zip(pairs, (0.5, 4.5, 2.5), strict=True)]
    (tmp_path / "pairs.tsv").write_text("sentence1\tsentence2\tscore\n" + "".join(rows), encoding="utf-8")
    expected = {"examples": 3, "spearman": pytest.approx(0.5), "spearman_interval": [-1, 1], "spearman_count": 3}
    assert heed.json("eval", bert, tmp_path / "pairs.tsv") == expected


def test_a_model_of_the_wrong_kind_names_its_own_command(heed, bert, char_model):
    assert "`heed fill`" in heed.error("classify", bert, "x")
    assert "`heed generate`" in heed.error("embed", char_model, "x")
