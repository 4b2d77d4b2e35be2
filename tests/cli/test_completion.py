"""Completion: what heed answers, and what a Tab then does in each real shell."""

import os
import re
import shutil

import pexpect
import pytest


def offers(heed, *words):
    paths, *lines = heed("--complete", *words).stdout.splitlines()
    return paths, [line.split("\t")[0] for line in lines]


def test_every_command_and_flag_of_the_help_is_offered(heed):
    commands = offers(heed, "")[1]
    assert set(commands) == set(re.findall(r"^  (\w+)  ", heed("--help").stdout, re.MULTILINE))
    for command in commands:
        in_help = re.findall(r"^  (?:-h,)?(--[\w-]+)", heed(command, "--help").stdout, re.MULTILINE)
        assert sorted(offers(heed, command, "--")[1]) == sorted(in_help)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (("--v",), ("none", ["--version"])),
        (("train", "t"), ("none", ["t5", "tagger"])),
        (("train", "--steps", "5", "--json", "g"), ("none", ["gpt"])),
        (("train", "gpt", "toy:stories"), ("files", ["toy:stories", "toy:stories-vi"])),
        (("train", "gpt", "a.txt", "--norm", ""), ("none", ["pre", "post"])),
        (("train", "gpt", "a.txt", "--norm=po"), ("none", ["--norm=post"])),
        (("train", "gpt", "a.txt", "--steps", ""), ("none", [])),
        (("train", "gpt", "a.txt", "--out", ""), ("folders", [])),
        (("report", "a", ""), ("folders", [])),
        (("generate", "model", ""), ("none", [])),
        (("generate", "model", "--", "--t"), ("none", [])),
        (("step", "att"), ("folders", ["attention"])),
        (("learn", "fl"), ("none", ["flies"])),
        (("toy", "stories-"), ("none", ["stories-vi"])),
        (("genrate", ""), ("none", [])),
    ],
)
def test_what_is_offered(heed, words, expected):
    assert offers(heed, *words) == expected


SHELLS = {
    "bash": ("bash --norc --noprofile", 'eval "$(heed completion bash)"'),
    "zsh": ("zsh -f", 'bindkey -e; autoload -U compinit; compinit -uD; eval "$(heed completion zsh)"'),
    "zsh, from a file": (
        "zsh -f",
        "bindkey -e; mkdir .z; heed completion zsh >.z/_heed; fpath+=$PWD/.z; autoload -U compinit; compinit -uD",
    ),
    "fish": ("fish --no-config", "heed completion fish | source"),
}
# What is typed, with its Tabs, and the arguments that heed would then get.
LINES = {
    "tra\tcl\t": ["train", "classifier"],
    "train gpt po\t--recipe m\t--overw\t": ["train", "gpt", "poem one.txt", "--recipe", "modern", "--overwrite"],
    "train gpt toy:stories-\t": ["train", "gpt", "toy:stories-vi"],
    "train gpt --norm=po\t": ["train", "gpt", "--norm=post"],
    "train gpt --valid=po\t": ["train", "gpt", "--valid=poem one.txt"],
    "train gpt --valid=toy:stories-\t": ["train", "gpt", "--valid=toy:stories-vi"],
    "train gpt --steps po\t": ["train", "gpt", "--steps", "po"],
    "generate ru\tmi\tx": ["generate", "runs/mine/x"],
    "generate runs/mine 'Once upon' --temp\t": ["generate", "runs/mine", "Once upon", "--temperature"],
    "eval 'runs/mine' poem\\ o\t": ["eval", "runs/mine", "poem one.txt"],
}


@pytest.mark.parametrize("name", SHELLS)
def test_tab_in_a_real_shell(heed, tmp_path, name):
    command, setup = SHELLS[name]
    if not shutil.which(command.split()[0]):
        pytest.fail(f"{name} is not installed; `./run test` installs it")
    (tmp_path / "runs" / "mine").mkdir(parents=True)
    (tmp_path / "poem one.txt").touch()
    path = f"{heed.binary.parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "HOME": str(tmp_path), "TERM": "vt100"}
    with pexpect.spawn(
        command, cwd=tmp_path, env=environment, encoding="utf-8", timeout=120, dimensions=(50, 200)
    ) as shell:
        shell.sendline(f"{setup}; printf '<%s>' ready")
        shell.expect("<ready>")
        for typed, expected in LINES.items():
            shell.sendline(f"heed {typed}\x01printf '<%s>' begin \x05 end")  # Ctrl-A and Ctrl-E go to the line's ends
            shell.expect("<begin><heed><(.*)><end>")
            assert shell.match[1].split("><") == expected, typed
