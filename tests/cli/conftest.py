"""These tests run the built command as a user would. HEED_BINARY names it; the default is build/heed."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LEFT_OUT = ("HEED_COMMAND", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")


class Heed:
    """Runs the command. Arguments may be paths or numbers."""

    def __init__(self, binary):
        self.binary = binary
        self.env = {name: value for name, value in os.environ.items() if name not in LEFT_OUT}
        self.env["HF_HUB_OFFLINE"] = "1"  # a test that downloads says so, and from where

    def __call__(self, *args, status=0, stdin="", env=None, cwd=None):
        """Checks the exit status and returns the finished process, with its output as text."""
        done = subprocess.run(
            [self.binary, *map(str, args)],
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            capture_output=True,
            env=self.env | (env or {}),
            cwd=cwd,
            timeout=600,
            check=False,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    def json_lines(self, *args, **options):
        """The objects printed under --json."""
        return [json.loads(line) for line in self(*args, "--json", **options).stdout.split("\n")[:-1]]

    def json(self, *args, **options):
        """The one object printed under --json."""
        (result,) = self.json_lines(*args, **options)
        return result

    def error(self, *args, status=1, **options):
        """The message of a command that must fail: one line, which is the last, and no result."""
        done = self(*args, status=status, **options)
        lines = done.stderr.splitlines()
        assert done.stdout == ""
        assert [line for line in lines if line.startswith("error: ")] == lines[-1:] != []
        return lines[-1]

    def start(self, *args, **options):
        """A running process, with pipes of bytes wherever `options` gives nothing else."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([self.binary, *map(str, args)], env=self.env, **(pipes | options))


@pytest.fixture(scope="session")
def heed():
    return Heed(Path(os.environ.get("HEED_BINARY", ROOT / "build" / "heed")).resolve())


@pytest.fixture(scope="session")
def chromium():
    from chromium import Browser  # here, because tests/interop imports this file and has no Selenium

    with Browser() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    """Headless Chromium. The test fails if a page wrote to the console or asked for anything but itself."""
    yield chromium
    assert chromium.complaints() == []


def train_by_heart(heed, folder, lines, *flags):
    """A tiny model that has read `lines` so often that it can recite them."""
    (folder / "text.txt").write_text(lines * 200, encoding="utf-8")
    size = ("--layers", 2, "--heads", 2, "--width", 32, "--context", 32, "--dropout", 0)
    length = ("--batch", 8, "--steps", 400, "--lr", 0.01)
    heed("train", "gpt", folder / "text.txt", "--out", folder / "model", *size, *length, *flags)
    return folder / "model"


@pytest.fixture(scope="session")
def char_model(heed, tmp_path_factory):
    """Its tokens are the characters of one English line."""
    return train_by_heart(heed, tmp_path_factory.mktemp("char"), "time flies like an arrow\n", "--tokenizer", "char")


@pytest.fixture(scope="session")
def small_bert(heed, tmp_path_factory):
    """A model to fine-tune."""
    out = tmp_path_factory.mktemp("bert")
    heed("train", "bert", "toy:sentences-test", "--out", out, "--layers", 1, "--heads", 2, "--width", 16, "--steps", 2)
    return out


@pytest.fixture(scope="session")
def byte_model(heed, tmp_path_factory):
    """Its tokens are single bytes, so each accented letter of its Vietnamese line takes two or three."""
    bytes_only = ("--tokenizer", "bpe", "--vocab", 257)
    return train_by_heart(heed, tmp_path_factory.mktemp("byte"), "tiếng Việt đẹp\n", *bytes_only)
