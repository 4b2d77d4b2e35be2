"""What the tests of stopping, resuming and ranks share."""

import contextlib
import fcntl
import json
import os
import resource
import signal
import subprocess
import time

import pytest

SMALL = ("--layers", 2, "--heads", 2, "--width", 16)

# Every way to train, by name: the kind, the data and flags. START stands for a small trained BERT.
START = object()
KINDS = {
    "gpt": ("gpt", "toy:stories", *SMALL, "--context", 16),
    "modern gpt": ("gpt", "toy:stories", *SMALL, "--context", 16, "--recipe", "modern", "--short-windows", 0.3),
    "gpt on a table": ("gpt", "toy:translate-test", *SMALL),
    "gpt on chats": ("gpt", "toy:chats-test", *SMALL),
    "bert": ("bert", "toy:sentences-test", *SMALL),
    "t5 on text": ("t5", "toy:sentences-test", *SMALL),
    "t5 on a table": ("t5", "toy:translate-test", *SMALL),
    "classifier": ("classifier", "toy:reviews-test", *SMALL, "--adversarial", 0.1, "--patience", 10000),
    "tagger": ("tagger", "toy:names-test", *SMALL, "--patience", 10000),
    "embedder": ("embedder", "toy:reviews-test", *SMALL, "--patience", 10000),
    "fine-tuning": ("classifier", "toy:reviews-test", "--from", START, "--patience", 10000),
    "adapters": ("classifier", "toy:reviews-test", "--from", START, "--lora", 2, "--patience", 10000),
}


def command_of(kind, start):
    return ["train", *(start if word is START else word for word in KINDS[kind]), "--dropout", 0.1, "--threads", 1]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def weights(folder):
    """The bytes of each tensor, wherever in the file they lie."""
    data = (folder / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    del header["__metadata__"]
    return {name: data[start:][slice(*entry["data_offsets"])] for name, entry in header.items()}


def metrics(folder, key):
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return {line["step"]: line[key] for line in lines if key in line}


def checkpoint_step(folder):
    with (folder / "resume.safetensors").open("rb") as file:
        return int(json.loads(file.read(int.from_bytes(file.read(8), "little")))["__metadata__"]["step"])


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, "the run ended first"
        time.sleep(0.001)


def with_files_of_at_most(size):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return {"preexec_fn": limit}


def with_own_mounts(script, *arguments):
    """What a shell script prints, in a mount namespace of its own."""
    isolated = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*isolated, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("this system gives no mount namespace in which to make a small disk")
    command = [*isolated, "sh", "-c", script, "sh", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


@contextlib.contextmanager
def held_run(heed, command, out, **options):
    """A run that has saved, and the stream of its progress. Until that is read it cannot end, as the pipe fills."""
    unread, progress = os.pipe()
    fcntl.fcntl(progress, fcntl.F_SETPIPE_SZ, 4096)
    with heed.start(*command, "--out", out, stderr=progress, **options) as process:
        os.close(progress)
        with open(unread, encoding="utf-8") as stream:
            wait_for((out / "model.safetensors").exists, process)
            yield process, stream
