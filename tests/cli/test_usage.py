"""What all commands share: help, bad usage and failed output."""

import re

import pytest

COMMANDS = ["train", "toy", "eval", "generate", "tokenize", "bench", "gradcheck", "info", "demo", "accent", "unaccent"]
COMMANDS += ["chat", "classify", "completion", "embed", "exercise", "explain", "export", "fill", "lab", "learn"]
COMMANDS += ["report", "search", "similar", "step", "tag"]


@pytest.mark.parametrize("args", [(), ("--help",), ("-h",)])
def test_help_lists_the_commands(heed, args):
    assert set(COMMANDS) == set(re.findall(r"^  (\w+)  ", heed(*args).stdout, re.MULTILINE))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_examples(heed, command):
    text = heed(command, "--help").stdout
    assert f"\n  heed {command}" in text.partition("Examples:")[2]
    assert all(flag in text for flag in ("--seed", "--threads", "--precision", "--encoding", "--json"))


def test_hints_use_the_name_that_heed_was_started_by(heed):
    assert "./run info" in heed("info", "--help", env={"HEED_COMMAND": "./run"}).stdout


def test_version(heed):
    assert re.fullmatch(r"heed \d+\.\d+\.\d+\n", heed("--version").stdout)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("genrate",), 'got "genrate"'),
        (("generate",), "MODEL is required"),
        (("generate", "model", "a", "--temprature", 1), "--temprature"),
        (("generate", "model", "once", "upon"), "quotes"),
        (("generate", "model", "--top-k"), "--top-k"),
        (("generate", "model", "--top-k", 1.5), '--top-k: expected a whole number of at least 0, got "1.5"'),
        (("generate", "model", "--top-p", 2), '--top-p: expected a number from 0 to 1, got "2"'),
        (("generate", "model", "--temperature", -1), "at least 0"),
        (("generate", "model", "--temperature", "nan"), "expected a number"),
        (("generate", "model", "--temperature", "0,8"), "expected a number"),
        (("info", "--threads", 0), "from 1 to 1024"),
        (("info", "--seed", 2**64), "--seed"),
        (("info", "--precision", "f16"), "expected f32 or bf16 or i16 or int8"),
        (("bench", "gpt-huge"), "gpt-tiny"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(heed, args, words):
    assert words in heed.error(*args, status=2)


def test_a_result_that_cannot_be_written_is_an_error(heed):
    with open("/dev/full", "wb") as full, heed.start("info", stdout=full) as process:
        assert process.stderr.read() == b"error: standard output: No space left on device\n"
    assert process.returncode == 1
