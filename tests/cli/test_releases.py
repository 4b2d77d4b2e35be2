"""What an earlier release stored still opens and resumes. tests/releases/make_fixtures.py made these runs."""

import json
import re
import shutil

import pytest
from conftest import ROOT
from runs import checkpoint_step, metrics

RUNS = {
    f"{file.parent.name}/{name}": (file.parent / name, expected)
    for file in sorted(ROOT.glob("tests/releases/*/expected.json"))
    for name, expected in json.loads(file.read_text()).items()
}
OF_FORMAT_1 = [name for name in RUNS if name.startswith("0.1.0/")]


def test_each_release_has_its_runs():
    assert {"0.1.0/gpt", "0.1.0/bert", "0.1.0/t5", "0.2.0/embedder", "0.2.0/chats", "0.2.0/adapters"} <= set(RUNS)


@pytest.mark.parametrize("name", RUNS)
def test_its_model_gives_what_transformers_gave(heed, name):
    folder, expected = RUNS[name]
    model_and_text = (folder, expected["text"], "--precision", "f32")
    assert heed.json("tokenize", *model_and_text)["ids"] == expected["ids"]
    kind = expected["command"][1]
    if kind in ("gpt", "t5"):
        target = ("--target", expected["text"]) if kind == "t5" else ()
        numbers = [heed.json_lines("step", *model_and_text, *target)[-1]["loss"]]
    elif kind == "classifier":
        answer = heed.json("classify", *model_and_text)
        numbers = [number for _, number in sorted(answer.get("probabilities", answer).items())]
    else:
        numbers = heed.json("embed", *model_and_text)["vector"]
    assert numbers == pytest.approx(expected["numbers"], rel=1e-4, abs=1e-5)


def test_its_adapter_opens_on_its_base(heed):
    folder, expected = RUNS["0.2.0/adapters"]
    loss = heed.json_lines("step", folder / "adapter", expected["text"], cwd=folder.parent)[-1]["loss"]
    assert [loss] == pytest.approx(expected["numbers"], rel=1e-5)
    assert loss != pytest.approx(RUNS["0.2.0/gpt"][1]["numbers"][0], rel=1e-5)


def with_its_own_split(command, folder, scratch):
    """Release 0.1.0 held out the last tenth of a text. As two files, that split gives the same batches again."""
    if folder.name != "0.1.0" or not command[2].endswith(".txt"):
        return command
    text = (folder / command[2]).read_text(encoding="utf-8")
    cut = len(text) * 9 // 10
    (scratch / "train.txt").write_text(text[:cut], encoding="utf-8")
    (scratch / "valid.txt").write_text(text[cut:], encoding="utf-8")
    return [*command[:2], scratch / "train.txt", "--valid", scratch / "valid.txt", *command[3:]]


@pytest.mark.parametrize("name", RUNS)
def test_it_resumes_along_the_course_of_an_unbroken_run(heed, name, tmp_path):
    folder, expected = RUNS[name]
    out = shutil.copytree(folder, tmp_path / "run")
    stopped_at = checkpoint_step(out)
    assert 0 < stopped_at < len(expected["losses"]) / 2
    command = with_its_own_split(expected["command"], folder.parent, tmp_path)
    shown = heed(*command, "--out", out, "--resume", cwd=folder.parent).stderr
    assert f"Resuming after step {stopped_at}\n" in shown
    assert "too good" not in shown
    # That release took each text's own part out of its tokens' vectors, in a way that today's recipe does not.
    tolerance = 0.01 if name == "0.1.0/classifier" else 1e-3
    assert list(metrics(out, "train_loss").values()) == pytest.approx(expected["losses"], rel=tolerance)


def test_it_goes_on_with_todays_split_but_not_with_other_data(heed, tmp_path):
    folder, expected = RUNS["0.1.0/gpt"]
    out = shutil.copytree(folder, tmp_path / "run")
    stopped_at = checkpoint_step(out)
    other = ["names.conll" if word == "stories.txt" else word for word in expected["command"]]
    (tmp_path / "names.conll").write_text("Some other text.\n" * 50)
    assert "its training text was" in heed.error(*other, "--out", out, "--resume", cwd=tmp_path)

    shown = heed(*expected["command"], "--out", out, "--resume", cwd=folder.parent).stderr
    assert f"Resuming after step {stopped_at}\n" in shown
    assert "validation scores will be too good" in shown
    losses = list(metrics(out, "train_loss").values())
    assert losses[:stopped_at] == expected["losses"][:stopped_at]
    assert losses == pytest.approx(expected["losses"], rel=0.05)
    assert "too good" not in heed(*expected["command"], "--out", out, "--resume", cwd=folder.parent).stderr


def checkpoint_notes(folder):
    data = (folder / "resume.safetensors").read_bytes()
    return json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]


@pytest.mark.parametrize("name", OF_FORMAT_1)
def test_its_checkpoint_becomes_one_of_version_2_that_describes_the_same_model(heed, name, tmp_path):
    folder, expected = RUNS[name]
    out = shutil.copytree(folder, tmp_path / "run")
    assert checkpoint_notes(out)["heed_resume_version"] == "1"
    heed(*expected["command"], "--out", out, "--resume", cwd=folder.parent)
    notes = checkpoint_notes(out)
    assert notes["heed_resume_version"] == "2"
    was, now = json.loads((folder / "config.json").read_text()), json.loads(notes["notes/config.json"])
    assert {"model_type", "architectures", "vocab_size"} <= was.keys() & now.keys()
    assert {key: now[key] for key in was.keys() & now.keys()} == {key: was[key] for key in was.keys() & now.keys()}


def test_a_damaged_checkpoint_of_version_1_is_refused(heed, tmp_path):
    folder, expected = RUNS["0.1.0/gpt"]
    file = shutil.copytree(folder, tmp_path / "run") / "resume.safetensors"
    file.write_bytes(re.sub(rb'("notes/norm_kind":")\d', rb"\g<1>7", file.read_bytes()))
    message = heed.error(*expected["command"], "--out", file.parent, "--resume", cwd=folder.parent)
    assert "norm_kind to be from 0 to 3, got 7" in message
