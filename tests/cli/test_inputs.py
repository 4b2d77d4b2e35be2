"""How commands take MODEL and their texts, seen through `tokenize`."""

import json
import os
import pty
import shutil
import unicodedata

import pytest

LINES = "tiếng Việt\n\nđẹp\n"


def test_ids_and_tokens_are_those_of_the_tokenizer_file(heed, char_model):
    vocabulary = json.loads((char_model / "tokenizer.json").read_text())["model"]["vocab"]
    ids = [vocabulary[character] for character in "an a"]
    assert heed.json("tokenize", char_model, "an a") == {"ids": ids, "tokens": ["a", "n", " ", "a"]}
    assert heed("tokenize", char_model, "an a").stdout == "[a]{} [n]{} [ ]{} [a]{}\n".format(*ids)


def test_special_tokens_are_parsed(heed, char_model):
    done = heed("tokenize", char_model, "a<|endoftext|>", "--json")
    assert json.loads(done.stdout)["tokens"] == ["a", "<|endoftext|>"]
    assert done.stderr == ""


@pytest.mark.parametrize("text", ["info", "[a,b]", "a b", "- a", "-5", "++", '"a"', " ", ""])
def test_any_text_is_taken_as_typed(heed, byte_model, text):
    assert len(heed.json("tokenize", byte_model, text)["ids"]) == len(text)


def test_a_text_that_looks_like_a_flag_follows_two_dashes(heed, byte_model):
    assert json.loads(heed("tokenize", byte_model, "--json", "--", "--seed").stdout)["tokens"] == list("--seed")


@pytest.mark.parametrize(
    ("saved", "flags"),
    [
        (LINES.encode(), ()),
        (LINES.rstrip().encode(), ()),
        (LINES.replace("\n", "\r\n").encode("utf-8-sig"), ()),
        (LINES.encode("utf-16"), ()),
        (LINES.encode("utf-16-le"), ("--encoding", "utf-16le")),
        (unicodedata.normalize("NFD", LINES).encode(), ()),
    ],
)
def test_files_and_pipes_give_each_line_its_result(heed, byte_model, tmp_path, saved, flags):
    expected = [heed.json("tokenize", byte_model, line) for line in LINES.splitlines()]
    assert [len(result["ids"]) for result in expected] == [14, 0, 6]
    (tmp_path / "lines.txt").write_bytes(saved)
    assert heed.json_lines("tokenize", byte_model, "--file", tmp_path / "lines.txt", *flags) == expected
    assert heed.json_lines("tokenize", byte_model, *flags, stdin=saved) == expected


def test_bytes_that_are_not_text_name_their_line(heed, byte_model):
    message = heed.error("tokenize", byte_model, stdin=b"fine\ncaf\xe9\n")
    assert "standard input, line 2" in message
    assert "--encoding" in message


def test_no_input_is_pointed_out(heed, byte_model):
    done = heed("tokenize", byte_model)
    assert done.stdout == ""
    assert "there is no input" in done.stderr


def test_text_and_file_together_are_bad_usage(heed, byte_model):
    assert "--file" in heed.error("tokenize", byte_model, "a", "--file", "lines.txt", status=2)


def test_a_terminal_is_prompted_and_answered_line_by_line(heed, byte_model):
    keyboard, terminal = pty.openpty()
    with heed.start("tokenize", byte_model, "--json", stdin=terminal) as process:
        os.write(keyboard, b"ab\n")
        assert json.loads(process.stdout.readline())["tokens"] == ["a", "b"]
        os.write(keyboard, b"\x04")
        assert process.stderr.read().count(b"> ") == 2
    os.close(keyboard)
    os.close(terminal)
    assert process.returncode == 0


@pytest.mark.parametrize("command", ["generate", "tokenize", "info"])
def test_a_path_that_is_no_model_says_what_it_is(heed, tmp_path, command):
    (tmp_path / "notes.txt").write_text("a")
    assert "missing: no such folder" in heed.error(command, tmp_path / "missing")
    assert "notes.txt is a file, not a folder" in heed.error(command, tmp_path / "notes.txt")
    assert "is not a model's folder: it has no" in heed.error(command, tmp_path)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_damaged_or_missing_file_is_named(heed, char_model, tmp_path, name):
    model = shutil.copytree(char_model, tmp_path / "model")
    (model / name).write_bytes((model / name).read_bytes()[:40])
    assert name in heed.error("generate", model, "a")
    (model / name).unlink()
    assert name in heed.error("generate", model, "a")


def test_another_models_tokenizer_is_refused(heed, char_model, byte_model, tmp_path):
    model = shutil.copytree(char_model, tmp_path / "model")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(byte_model / name, model)
    assert "the tokenizer has 257 tokens" in heed.error("generate", model, "a")
