"""`train t5`, `train gpt` on a table, and the commands that use their models."""

import itertools
import json
import math
import unicodedata

import pytest
from answers import write

ANIMALS = {"cat": "mèo", "dog": "chó", "fish": "cá", "bird": "chim", "cow": "bò"}
COLOURS = {"black": "đen", "white": "trắng", "red": "đỏ", "small": "nhỏ"}
PAIRS = [(f"{c} {a}", f"con {ANIMALS[a]} {COLOURS[c]}") for a, c in itertools.product(ANIMALS, COLOURS)]
UNSEEN = [PAIRS[0], PAIRS[9]]
SEEN = [pair for pair in PAIRS if pair not in UNSEEN]
SMALL = ("--layers", 1, "--heads", 2, "--width", 32, "--dropout", 0, "--batch", 16)
BRIEF = (*SMALL, "--steps", 3)


def write_table(path, rows):
    return write(path, ["source", "target"], rows)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("pairs") / "pairs.tsv", SEEN * 5)


@pytest.fixture(scope="module")
def models(heed, table):
    for kind in ("t5", "gpt"):
        heed("train", kind, table, "--out", table.parent / kind, *SMALL, "--steps", 300)
    return {kind: table.parent / kind for kind in ("t5", "gpt")}


@pytest.fixture(params=["t5", "gpt"])
def kind(request):
    return request.param


@pytest.fixture
def model(models, kind):
    return models[kind]


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    path = tmp_path_factory.mktemp("spans") / "text.txt"
    path.write_text("time flies like an arrow\n" * 200, encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def span_model(heed, text):
    heed("train", "t5", text, "--out", text.parent / "model", *SMALL, "--steps", 300)
    return text.parent / "model"


def test_a_t5_translates_pairs_that_it_never_saw_and_does_not_sample(heed, models):
    for seed, (source, target) in enumerate(UNSEEN):
        assert heed("generate", models["t5"], source, "--seed", seed).stdout == target + "\n"


@pytest.mark.parametrize("flags", [("--temperature", 0), ("--beams", 1), ("--beams", 3)])
def test_each_line_gets_just_its_reply_and_a_blank_line_a_blank(heed, model, flags):
    rows = [*SEEN[:5], ("", ""), ("  ", ""), (f" {SEEN[5][0]} ", SEEN[5][1])] * 80  # more than are written at once
    stdin = "".join(source + "\n" for source, _ in rows)
    assert heed("generate", model, *flags, stdin=stdin).stdout.split("\n")[:-1] == [target for _, target in rows]
    results = heed.json_lines("generate", model, *flags, stdin=stdin)
    assert [(r["text"], r["stop_reason"]) for r in results] == [(target, "end_token") for _, target in rows]


def test_a_sampling_flag_samples_and_the_other_lines_have_no_say(heed, model):
    bold = ("generate", model, "--temperature", 5, "--max-tokens", 8)
    first, _, again = heed.json_lines(*bold, stdin="red cat\nsmall fish and a cow\nred cat\n")
    assert first != again
    assert first == heed.json(*bold, "red cat")


def test_beams_do_not_sample(heed, model):
    assert "--beams" in heed.error("generate", model, "red cat", "--beams", 2, "--top-k", 5, status=2)


def test_beams_continue_running_text(heed, char_model):
    assert heed("generate", char_model, "time fl", "--beams", 3, "--max-tokens", 8).stdout == "time flies like\n"


def test_the_limit_on_tokens_is_reported(heed, model):
    result = heed.json("generate", model, "red cat", "--max-tokens", 2, "--beams", 2)
    assert (result["text"], result["stop_reason"]) == ("con mèo", "max_tokens")
    assert "--max-tokens" in heed("generate", model, "red cat", "--max-tokens", 2).stderr


def test_an_input_longer_than_the_context_is_cut_with_a_warning(heed, model):
    assert "the model sees only the" in heed("generate", model, "red cat " * 500, "--max-tokens", 3).stderr


def test_eval_scores_a_table(heed, model, tmp_path):
    rows = [*SEEN[:3], ("red cat", "con mèo xanh")]
    result = heed.json("eval", model, write_table(tmp_path / "test.tsv", rows), "--beams", 2)
    assert (result["examples"], result["exact_match"]) == (4, 0.75)
    assert result["word_accuracy"] == pytest.approx(11 / 12)
    assert 50 < result["chrf"] < 100
    assert "bleu" in result


def test_eval_repeats_the_validation_loss(heed, kind, table, tmp_path):
    valid = write_table(tmp_path / "valid.tsv", UNSEEN)
    run = heed.json("train", kind, table, "--valid", valid, "--out", tmp_path / "m", *BRIEF, "--context", 16)
    assert (run["train_examples"], run["valid_examples"]) == (90, 2)
    assert {"valid_bleu", "valid_chrf"} <= run.keys()
    assert heed.json("eval", tmp_path / "m", valid)["loss"] == pytest.approx(run["valid_loss"], rel=1e-5)


def test_prose_is_not_taken_for_a_table(heed, kind, model, table, tmp_path):
    prose = tmp_path / "prose.txt"
    prose.write_text("time flies, and so do birds\nfruit flies, too\n")
    assert "plain text" in heed.error("eval", model, prose)
    assert "plain text" in heed.error("train", kind, table, "--valid", prose, "--out", tmp_path / "m")


def test_columns_can_be_named(heed, models, tmp_path):
    swapped = tmp_path / "swapped.csv"
    swapped.write_text("b,a\n" + "".join(f"{target},{source}\n" for source, target in SEEN), encoding="utf-8")
    assert heed.json("eval", models["t5"], swapped, "--source", "a", "--target", "b")["exact_match"] == 1


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_model(heed, kind, table, tmp_path):
    saved = unicodedata.normalize("NFD", table.read_text(encoding="utf-8")).replace("\t", ";").replace("\n", "\r\n")
    (tmp_path / "saved.csv").write_bytes(saved.encode("utf-16"))
    heed("train", kind, table, "--out", tmp_path / "a", *BRIEF, "--json")
    heed("train", kind, tmp_path / "saved.csv", "--out", tmp_path / "b", *BRIEF, "--json")
    assert (tmp_path / "a/model.safetensors").read_bytes() == (tmp_path / "b/model.safetensors").read_bytes()


def test_an_end_token_in_a_table_is_text(heed, kind, tmp_path):
    target = "a </s> b <|endoftext|> c"
    rows = write_table(tmp_path / "t.tsv", [("say it", target)] * 20)
    heed("train", kind, rows, "--out", tmp_path / "m", *SMALL, "--steps", 120)
    assert heed.json("generate", tmp_path / "m", "say it", "--temperature", 0)["text"] == target


@pytest.mark.parametrize("positions", ["learned", "none"])
def test_long_rows_are_cut_and_counted(heed, kind, positions, tmp_path):
    rows = write_table(tmp_path / "t.tsv", [*SEEN * 2, ("red cat " * 40, "mèo"), ("cat", "con mèo " * 40)])
    done = heed("train", kind, rows, "--out", tmp_path / "m", *BRIEF, "--context", 24, "--positions", positions)
    assert "2 of 38 rows are longer than the context of 24" in done.stderr
    assert "2 of 38 rows" in heed("eval", tmp_path / "m", rows).stderr


@pytest.mark.parametrize(
    ("contents", "cause"), [("source\ttarget\n", "no rows"), ("source\ttarget\nred cat\tmèo\n", "one row")]
)
def test_too_few_rows_are_named_as_the_cause(heed, kind, contents, cause, tmp_path):
    (tmp_path / "t.tsv").write_text(contents, encoding="utf-8")
    assert cause in heed.error("train", kind, tmp_path / "t.tsv", "--out", tmp_path / "m")
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("flags", [("--time", 0.5), ("--epochs", 1, "--tokenizer", "char", "--norm", "post")])
def test_other_ways_to_size_a_run(heed, kind, flags, table, tmp_path):
    run = heed.json("train", kind, table, "--out", tmp_path / "m", *flags)
    assert run["steps"] >= 1
    assert math.isfinite(run["valid_loss"])


def test_resuming_on_another_table_is_refused(heed, kind, model, tmp_path):
    other = write_table(tmp_path / "t.tsv", PAIRS)
    assert "training table" in heed.error("train", kind, other, "--out", model, "--resume")


def test_tokenize_shows_the_end_of_the_input(heed, kind, model):
    assert heed.json("tokenize", model, "red cat")["tokens"][-1] == {"t5": "</s>", "gpt": "<|endoftext|>"}[kind]


def test_transformers_is_told_how_long_to_write(models):
    config = json.loads((models["t5"] / "generation_config.json").read_text())
    assert (config["max_new_tokens"], config["decoder_start_token_id"], config["suppress_tokens"]) == (128, 0, [0])


def test_a_gpt_goes_from_text_to_replies_and_back(heed, byte_model, table, text, tmp_path):
    heed("train", "gpt", table, "--from", byte_model, "--out", tmp_path / "replies", "--steps", 2)
    heed("train", "gpt", text, "--from", tmp_path / "replies", "--out", tmp_path / "text", "--steps", 2)
    lengths = [
        len(heed.json("tokenize", m, "ab")["ids"]) for m in (byte_model, tmp_path / "replies", tmp_path / "text")
    ]
    assert lengths == [2, 3, 2]


def test_a_span_model_fills_a_sentinel(heed, span_model, text):
    assert heed("generate", span_model, "time flies <extra_id_0> an arrow").stdout == "<extra_id_0> like\n"
    result = heed.json("eval", span_model, text)
    assert result["examples"] == 200
    assert result["loss"] < 0.1
    assert result == heed.json("eval", span_model, text, "--seed", 5)


def test_a_span_model_goes_on_to_a_table_but_not_the_reverse(heed, span_model, models, table, text, tmp_path):
    heed("train", "t5", table, "--from", span_model, "--out", tmp_path / "m", "--steps", 2)
    assert (tmp_path / "m/tokenizer.json").read_bytes() == (span_model / "tokenizer.json").read_bytes()
    assert "<extra_id_0>" in heed.error("train", "t5", text, "--from", models["t5"], "--out", tmp_path / "n")


def test_a_short_text_trains_or_is_named_as_too_short(heed, tmp_path):
    (tmp_path / "short.txt").write_text("time flies like an arrow, and fruit flies like a banana")
    assert heed.json("train", "t5", tmp_path / "short.txt", "--out", tmp_path / "m", *BRIEF)["train_examples"] == 1
    (tmp_path / "short.txt").write_text("a\n")
    assert "too short" in heed.error("train", "t5", tmp_path / "short.txt", "--out", tmp_path / "n")


def test_info_counts_both_halves_of_a_t5(heed, models):
    result = heed.json("info", models["t5"])
    width, buckets = 32, 32
    total = result["vocabulary"] * width + (12 + 16) * width**2 + 7 * width + 2 * buckets * 2
    assert (result["architecture"], result["parameters"]) == ("t5", total)
