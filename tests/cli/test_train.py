"""`heed train` and `heed eval`."""

import fcntl
import math
import os
import pty
import shlex
import shutil
import unicodedata

import pytest
from runs import contents, metrics

TINY = shlex.split("--layers 1 --heads 2 --width 16 --context 16 --batch 4")
VERSE = "Trăm năm trong cõi người ta,\nChữ tài chữ mệnh khéo là ghét nhau.\n"
MODEL_FILES = {"config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("".join(f"{number} {VERSE}" for number in range(60)), encoding="utf-8")
    return path


@pytest.fixture
def out(tmp_path):
    return tmp_path / "runs" / "my run"


@pytest.fixture
def command(text, out):
    return ["train", "gpt", text, "--out", out, *TINY]


def test_a_run_learns_and_writes_a_model(heed, command, text, out):
    result = heed.json(*command, "--steps", 150)
    characters = text.read_text(encoding="utf-8")
    assert result["steps"] == 150
    assert result["seconds"] > 0
    assert result["train_examples"] + result["valid_examples"] == pytest.approx(len(characters) / 16, abs=3)
    # A tenth is held out, in whole lines.
    assert result["valid_examples"] == pytest.approx(len(characters) / 10 / 16, abs=len(VERSE) / 16)
    shares = [characters.count(character) / len(characters) for character in set(characters)]
    assert result["valid_loss"] < -0.8 * sum(share * math.log(share) for share in shares)
    assert MODEL_FILES | {"metrics.jsonl", "resume.safetensors", "report.html"} <= set(os.listdir(out))
    assert list(metrics(out, "train_loss")) == list(range(1, 151))


def test_valid_loss_is_what_eval_gives_on_all_the_validation_text(heed, command, tmp_path, out):
    valid = tmp_path / "valid.txt"
    valid.write_text(VERSE * 200 + VERSE[::-1] * 100, encoding="utf-8")
    trained = heed.json(*command, "--steps", 40, "--valid", valid, "--dropout", 0.2)
    scored = heed.json("eval", out, valid)
    assert scored["loss"] == pytest.approx(trained["valid_loss"], abs=1e-6)
    assert scored["examples"] == trained["valid_examples"]
    assert scored["loss_per_character"] == pytest.approx(scored["loss"])
    assert f"{math.exp(scored['loss']):.2f}" in heed("eval", out, valid).stdout


def test_eval_warns_of_unknown_characters_and_refuses_one_token(heed, command, tmp_path, out):
    heed(*command, "--steps", 1)
    other = tmp_path / "other.txt"
    other.write_text("Trăm 猫", encoding="utf-8")
    assert "猫" in heed("eval", out, other).stderr
    other.write_text("T")
    assert "too short" in heed.error("eval", out, other)


def test_it_shows_a_sample_and_a_next_command_that_works(heed, command):
    done = heed(*command, "--steps", 20, env={"HEED_COMMAND": "./run"})
    assert "A sample:\n\n0 Trăm năm" in done.stdout
    assert "tokens/s" in done.stderr
    assert "\r" not in done.stderr
    program, *arguments = shlex.split(done.stderr.split("Try next: ")[1])
    assert program == "./run"
    assert heed(*arguments).stdout.startswith("0 Trăm năm")


def test_a_terminal_gets_a_bar(heed, command):
    ours, theirs = pty.openpty()
    heed_process = heed.start(*command, "--steps", 10**9, "--valid-every", 5, stderr=theirs)
    os.close(theirs)
    shown = b""
    while b"left" not in shown:
        shown += os.read(ours, 4096)
    heed_process.kill()
    heed_process.communicate()
    os.close(ours)
    assert ("░".encode() in shown) == (heed.env.get("TERM") != "dumb")


def test_picks_are_printed_as_flags_that_repeat_the_run(heed, text, tmp_path):
    done = heed("train", "gpt", text, "--out", tmp_path / "a", "--steps", 8, "--threads", 1)
    flags = shlex.split(done.stderr.split("Settings: ")[1].splitlines()[0])
    renamed = shutil.copy(text, tmp_path / "renamed.md")
    heed("train", "gpt", renamed, "--out", tmp_path / "b", *flags, "--threads", 3)
    names_the_file = {"report.html": None}
    assert contents(tmp_path / "a") | names_the_file == contents(tmp_path / "b") | names_the_file


@pytest.mark.parametrize("seconds", [0.001, 0.7])
def test_a_timed_run_is_repeated_by_its_flags(heed, text, tmp_path, seconds):
    timed = heed.json("train", "gpt", text, "--out", tmp_path / "a", "--time", seconds)
    assert "--time" not in timed["flags"]
    again = heed.json("train", "gpt", text, "--out", tmp_path / "b", *shlex.split(timed["flags"]))
    assert again["steps"] == timed["steps"]
    for name in ("model.safetensors", "metrics.jsonl"):
        assert contents(tmp_path / "a")[name] == contents(tmp_path / "b")[name]
    resumed = heed.json("train", "gpt", text, "--out", tmp_path / "a", "--time", seconds, "--resume")
    assert resumed["flags"] == timed["flags"]


def test_the_rate_climbs_holds_and_falls(heed, command, out):
    heed(*command, *shlex.split("--steps 30 --lr 0.01 --warmup 4 --decay-start 10 --decay-steps 10"))
    rates = list(metrics(out, "lr").values())
    assert rates[0] < rates[1] < rates[2] < 0.01
    assert rates[4:10] == [0.01] * 6
    assert rates[15] == pytest.approx(0.005, abs=0.0011)
    assert rates[20:] == [0.0001] * 10


def test_epochs_count_passes_over_the_text(heed, command):
    result = heed.json(*command, "--epochs", 0.5)
    assert result["steps"] == pytest.approx(0.5 * result["train_examples"] / 4, abs=0.5)


@pytest.mark.parametrize(
    "flags",
    [
        "--norm post",
        "--positions sinusoidal",
        "--positions none",
        "--activation relu",
        "--optimizer sgd",
        "--optimizer adam",
        "--tokenizer bpe --vocab 300",
        "--weight-decay 5",
        "--dropout 0.5",
        "--seed 1",
    ],
)
def test_each_flag_changes_the_run_and_gives_a_model_that_opens(heed, command, text, out, flags):
    plain = heed.json(*command, "--steps", 5, "--valid", text)
    changed = heed.json(*command, "--steps", 5, "--valid", text, "--overwrite", *flags.split())
    assert changed["valid_loss"] != plain["valid_loss"]
    assert heed.json("eval", out, text)["loss"] == pytest.approx(changed["valid_loss"], abs=1e-6)


def test_a_file_as_windows_or_a_mac_saves_it_trains_the_same_model(heed, command, text, out):
    heed(*command, "--steps", 3)
    clean = contents(out)
    text.write_bytes(
        unicodedata.normalize("NFD", text.read_text(encoding="utf-8")).replace("\n", "\r\n").encode("utf-16")
    )
    heed(*command, "--steps", 3, "--overwrite")
    assert contents(out) == clean


def test_a_text_shorter_than_the_context_trains_on_what_there_is(heed, command, text):
    text.write_text("forty characters is not much of a story.")
    done = heed(*command, "--context", 64, "--steps", 3)
    assert "has 36 tokens" in done.stderr


def test_from_goes_on_from_a_model_and_resumes_without_it(heed, command, text, out, tmp_path):
    first = heed.json(*command, "--steps", 100)
    more = ["train", "gpt", text, "--from", out, "--out", tmp_path / "more", "--steps", 2]
    assert "--width 16, not 32" in heed.error(*more, "--width", 32)
    assert "would be lost" in heed.error(*more, "--out", out, "--overwrite")
    second = heed.json(*more)
    assert second["valid_loss"] == pytest.approx(first["valid_loss"], abs=0.1)
    assert contents(tmp_path / "more")["tokenizer.json"] == contents(out)["tokenizer.json"]
    shutil.rmtree(out)
    assert heed.json(*more, "--resume")["valid_loss"] == second["valid_loss"]


def test_resume_starts_afresh_then_leaves_a_finished_run_as_it_is(heed, command, out):
    first = heed.json(*command, "--steps", 5, "--resume")
    finished = contents(out)
    (out / "model.safetensors").unlink()
    assert heed.json(*command, "--steps", 5, "--resume")["valid_loss"] == first["valid_loss"]
    assert contents(out) == finished

    (out / "config.json").write_bytes(finished["config.json"] + b"\n")
    heed(*command, "--steps", 5, "--resume")
    assert contents(out)["config.json"] != finished["config.json"]
    (out / ".saving").mkdir()  # as a kill leaves it, between the checkpoint and the model
    heed(*command, "--steps", 5, "--resume")
    assert contents(out) == finished


def test_resume_takes_the_seed_and_the_first_model_from_the_checkpoint(heed, command, text, out, tmp_path):
    heed(*command, "--steps", 1, "--out", tmp_path / "first")
    text.write_text(unicodedata.normalize("NFD", text.read_text()))
    tuning = ["train", "gpt", text, "--out", out, "--steps", 2]
    flags = heed.json(*tuning, "--from", tmp_path / "first", "--seed", 7)["flags"]
    assert heed.json(*tuning, "--resume")["flags"] == flags
    assert heed.json(*tuning, "--resume", "--from", f"{tmp_path}/./first/")["flags"] == flags
    assert "--seed 7, not 1337" in heed.error(*tuning, "--resume", "--seed", 1337)


def test_an_empty_log_beside_other_files_is_no_run(heed, command, out):
    out.mkdir(parents=True)
    (out / "metrics.jsonl").touch()
    (out / "config.json").write_text("mine")
    assert "no run of heed's" in heed.error(*command, "--resume")
    assert (out / "config.json").read_text() == "mine"


def test_resume_refuses_other_settings_other_data_and_a_damaged_checkpoint(heed, command, text, out):
    command += ["--steps", 5, "--precision", "f32", "--resume"]
    heed(*command)
    before = contents(out)
    assert "--steps 5, not 4" in heed.error(*command, "--steps", 4)
    assert "--seed" in heed.error(*command, "--seed", 9)
    assert "--precision" in heed.error(*command, "--precision", "bf16")
    text.write_bytes(text.read_bytes().replace(b"1", b"2", 1))
    assert "training text" in heed.error(*command)
    assert contents(out) == before
    (out / "resume.safetensors").write_bytes(before["resume.safetensors"][:-9])
    assert "resume.safetensors" in heed.error(*command)
    assert contents(out)["model.safetensors"] == before["model.safetensors"]


def test_a_folder_in_use_is_refused_and_untouched(heed, command, text, out):
    heed(*command, "--steps", 2)
    (out / "notes.txt").write_text("mine")
    before = contents(out)
    assert "--overwrite" in heed.error(*command)

    lock = os.open(out / ".heed-lock", os.O_RDWR | os.O_CREAT)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert "in use" in heed.error(*command, "--overwrite")
    os.close(lock)

    assert "missing.txt" in heed.error(*command, "--overwrite", "--valid", "missing.txt")
    assert "is a file" in heed.error(*command, "--out", text, "--overwrite")
    assert contents(out) == before

    heed(*command, "--steps", 3, "--overwrite")
    assert (out / "notes.txt").read_text() == "mine"
    assert list(metrics(out, "train_loss")) == [1, 2, 3]


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("notes.txt", "--json"),
        ("notes.txt", "--resume"),
        ("config.json", "--overwrite"),
        ("metrics.jsonl", "--overwrite"),
    ],
)
def test_a_folder_of_other_files_is_refused(heed, command, out, name, flag):
    out.mkdir(parents=True)
    (out / name).write_text("mine")
    assert name in heed.error(*command, flag)
    assert contents(out) == {name: b"mine"}


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "empty"), (b"\0\1\2" * 99, "binary"), (b"a", "too short"), (b"short", "too short")]
)
def test_bad_input_makes_no_folder(heed, command, text, out, data, cause):
    text.write_bytes(data)
    assert cause in heed.error(*command).replace(str(text), "")
    assert not out.parent.exists()


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("--width 30 --heads 4", 2, "divide"),
        ("--steps 0", 2, "--steps"),
        ("--lr 0", 2, "--lr"),
        ("--time nan", 2, "--time"),
        ("--dropout 1", 2, "--dropout"),
        ("--accumulate 5", 2, "--batch 4"),
        ("--steps 1 --epochs 1", 2, "--epochs"),
        ("--resume --overwrite", 2, "--overwrite"),
        ("--tokenizer char --vocab 300", 2, "--vocab"),
        ("--recipe newest", 2, "modern"),
        ("--positions rotary --width 18 --heads 2", 2, "--width 20"),
        ("--layers 1000 --width 65536", 1, "memory"),
        ("--layers 100 --width 256 --context 1024 --batch 1000000", 1, "--accumulate"),
    ],
)
def test_bad_flags_make_no_folder(heed, command, out, flags, status, cause):
    assert cause in heed.error(*command, *flags.split(), status=status)
    assert not out.parent.exists()


def test_a_run_that_diverges_stops_and_names_the_operation(heed, command):
    message = heed.error(*command, "--steps", 50, "--lr", 1e30)
    assert "NaN" in message
    assert "first in the output of" in message
