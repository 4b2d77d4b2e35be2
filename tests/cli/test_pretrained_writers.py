"""Tiny Flan-T5, BART, GPT-2 and Llama folders, against what `transformers` gave in tests/fixtures/make_writers.py."""

import json
import shutil
from pathlib import Path

import pytest
from runs import SMALL

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
ANSWERS = json.loads((FIXTURES / "writers.json").read_text())
TEXTS = "\n".join(ANSWERS["texts"])
WRITERS = ["flan", "bart", "gpt2_untied", "llama"]
CLASSIFIERS = ["bart_classifier", "gpt2_classifier", "llama_classifier"]
END = 2
FLAGS = {
    "max_new_tokens": "--max-tokens",
    "min_new_tokens": "--min-tokens",
    "num_beams": "--beams",
    "length_penalty": "--length-penalty",
    "early_stopping": "--early-stopping",
    "no_repeat_ngram_size": "--no-repeat-ngram",
    "repetition_penalty": "--repetition-penalty",
}


def copy_of(name, tmp_path, settings=None, file="generation_config.json"):
    folder = shutil.copytree(FIXTURES / name, tmp_path / name, dirs_exist_ok=True)
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | (settings or {})))
    return folder


def written(heed, folder, *flags):
    return heed.json_lines("generate", folder, "--precision", "f32", *flags, stdin=TEXTS)


def check_same(ours, theirs, settings):
    ends = settings.get("eos_token_id", [END])
    assert [one["ids"] for one in ours] == [ids[:-1] if ids[-1] in ends else ids for ids in theirs], settings
    if "forced_eos_token_id" not in settings:
        assert [one["stop_reason"] == "end_token" for one in ours] == [ids[-1] in ends for ids in theirs], settings


@pytest.mark.parametrize("name", [*WRITERS, "qwen3"])
def test_each_setting_of_the_file_gives_the_text_of_transformers(heed, tmp_path, name):
    for settings, theirs in zip(ANSWERS["settings"], ANSWERS[name], strict=True):
        check_same(written(heed, copy_of(name, tmp_path, settings)), theirs, settings)


@pytest.mark.parametrize("name", WRITERS)
def test_flags_override_the_file(heed, tmp_path, name):
    other = {"num_beams": 5, "max_length": 3, "min_length": 2, "length_penalty": 3.0, "early_stopping": True}
    folder = copy_of(name, tmp_path, other | {"no_repeat_ngram_size": 1, "repetition_penalty": 5.0})
    usual = dict(zip(FLAGS, (12, 0, 1, 1, False, 0, 1), strict=True))
    for settings, theirs in zip(ANSWERS["settings"], ANSWERS[name], strict=True):
        if settings.keys() <= {*FLAGS, "do_sample"}:
            flags = [f"{flag}={str((usual | settings)[key]).lower()}" for key, flag in FLAGS.items()]
            check_same(written(heed, folder, *flags), theirs, settings)


def test_config_json_serves_where_there_is_no_such_file(heed, tmp_path):
    folder = copy_of("bart", tmp_path, ANSWERS["settings"][-1], "config.json")
    assert written(heed, folder) == written(heed, FIXTURES / "bart")
    (folder / "generation_config.json").unlink()
    check_same(written(heed, folder), ANSWERS["bart"][-1], {})


def test_sampling_follows_the_file(heed, tmp_path):
    flags = ["--temperature", 1.5, "--top-k", 6, "--top-p", 0.9]
    sampled, greedy = written(heed, FIXTURES / "flan", *flags), written(heed, FIXTURES / "flan")
    assert sampled != greedy
    folder = copy_of("flan", tmp_path, {"do_sample": True, "temperature": 1.5, "top_k": 6, "top_p": 0.9})
    assert written(heed, folder) == sampled
    assert written(heed, folder, "--temperature", 0) == greedy
    assert written(heed, copy_of("flan", tmp_path, {"num_beams": 4}), *flags) == sampled


def test_do_sample_alone_has_the_defaults_of_transformers(heed, tmp_path):
    folder = tmp_path / "run"
    heed("train", "gpt", "toy:stories", "--out", folder, "--tokenizer", "bpe", "--vocab", 300, *SMALL, "--steps", 1)
    (folder / "generation_config.json").write_text("{}")
    expected = written(heed, folder, "--temperature", 1, "--top-k", 50)
    assert written(heed, folder, "--temperature", 1) != expected != written(heed, folder, "--top-k", 50)
    (folder / "generation_config.json").write_text('{"do_sample": true}')
    assert written(heed, folder) == expected


def test_config_json_can_turn_sampling_off(heed, tmp_path):
    settings = {"do_sample": False, "max_new_tokens": 12}
    folder = copy_of("gpt2_untied", tmp_path, settings, "config.json")
    (folder / "generation_config.json").unlink()
    assert written(heed, folder) == written(heed, FIXTURES / "gpt2_untied", "--temperature", 0, "--max-tokens", 12)


def test_the_text_leaves_out_the_token_that_a_bart_starts_with(heed):
    result = heed.json("generate", FIXTURES / "bart", "abc")
    assert result["ids"][0] == 0
    assert result["text"].isalpha()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"num_beam_groups": 2}, "num_beam_groups"),
        ({"sequence_bias": [[[4], 1.0]]}, "sequence_bias"),
        ({"do_sample": True, "typical_p": 0.5}, "typical_p"),
        ({"do_sample": True, "num_beams": 2}, "do_sample with num_beams"),
        ({"num_beams": "four"}, "num_beams"),
        ({"max_length": -3}, "max_length"),
        ({"max_length": 1}, "--max-tokens"),
        ({"early_stopping": "soon"}, "early_stopping"),
        ({"suppress_tokens": [99]}, "99"),
        ({"forced_bos_token_id": 99}, "99"),
        ({"bad_words_ids": [["word"]]}, "bad_words_ids"),
    ],
)
def test_a_setting_that_heed_cannot_follow_is_refused_by_name(heed, tmp_path, settings, words):
    assert words in heed.error("generate", copy_of("bart", tmp_path, settings), "abc")


@pytest.mark.parametrize(
    "settings",
    [
        {"architectures": ["BartForQuestionAnswering"]},
        {"normalize_before": True},
        {"decoder_attention_heads": 4},
        {"tie_word_embeddings": False},
    ],
)
def test_a_bart_that_heed_would_misread_is_refused_by_name(heed, tmp_path, settings):
    ((key, value),) = settings.items()
    message = heed.error("generate", copy_of("bart", tmp_path, settings, "config.json"), "abc")
    assert (value[0] if key == "architectures" else key) in message


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_gives_the_probabilities_of_transformers(heed, tmp_path, name):
    lines = "\n".join(ANSWERS[name]) + "\n\n"
    *results, _blank = heed.json_lines("classify", FIXTURES / name, "--precision", "f32", stdin=lines)
    for ours, theirs in zip(results, ANSWERS[name].values(), strict=True):
        assert list(ours["probabilities"].values()) == pytest.approx(theirs, abs=1e-5)

    rows = [f"{text},{result['label']}" for text, result in zip(ANSWERS["texts"][:3], results, strict=False)]
    (tmp_path / "rows.csv").write_text("\n".join(["text,label", *rows, "abc,other"]))
    assert heed.json("eval", FIXTURES / name, tmp_path / "rows.csv", "--precision", "f32")["accuracy"] == 0.75
    assert "classify" in heed.error("generate", FIXTURES / name, "abc")


@pytest.mark.parametrize("name", [*WRITERS, *CLASSIFIERS])
def test_it_can_be_looked_into(heed, name):
    tensors = heed.json("info", FIXTURES / name)["tensors"]
    checked = heed.json_lines("gradcheck", FIXTURES / name, "--elements", 2)
    assert [row["name"] for row in checked if row["passed"]] == [tensor["name"] for tensor in tensors]
    assert heed.json_lines("step", FIXTURES / name, "abc")[-1]["loss"] > 0


@pytest.mark.parametrize("name", WRITERS)
def test_fine_tuning_keeps_the_model_and_its_way_of_writing(heed, tmp_path, name):
    settings = {"num_beams": 2, "no_repeat_ngram_size": 4, "max_new_tokens": 9}
    start, table = copy_of(name, tmp_path, settings), tmp_path / "pairs.csv"
    table.write_text("source,target\n" + "".join(f"{text},{text[::-1]}\n" for text in ANSWERS["texts"]))
    run = ["train", "t5" if name in ("flan", "bart") else "gpt", table, "--valid", table, "--from", start]
    run += ["--steps", 200, "--lr", 0.01, "--dropout", 0, "--out", tmp_path / "run"]
    loss = heed.json(*run)["valid_loss"]
    assert settings.items() <= json.loads((tmp_path / "run" / "generation_config.json").read_text()).items()
    scores = heed.json("eval", tmp_path / "run", table)
    assert scores["loss"] == pytest.approx(loss, abs=1e-3)
    assert scores["exact_match"] == 1

    # The checkpoint alone holds all that the folder is made from.
    files = [tmp_path / "run" / file for file in ("config.json", "generation_config.json", "model.safetensors")]
    saved = [file.read_bytes() for file in files]
    shutil.rmtree(start)
    for file in files:
        file.unlink()
    heed(*run, "--resume")
    assert [file.read_bytes() for file in files] == saved
