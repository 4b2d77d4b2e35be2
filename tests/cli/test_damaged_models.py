"""The commands that open a model refuse a damaged one by name, with no more than 4 GB to do it in."""

import json
import os
import resource
import shutil
import subprocess

import pytest

TINY = ("--layers", 1, "--heads", 2, "--width", 8, "--context", 16, "--batch", 2, "--steps", 1, "--threads", 1)
DATA = {
    "gpt": "time flies like an arrow\n" * 20,
    "bert": "time flies like an arrow\n" * 20,
    "t5": "one two\ttwo one\nthree four\tfour three\n" * 10,
    "classifier": "text,label\n" + "a good film,pos\na bad film,neg\n" * 10,
    "tagger": "Lan B-PER\nsings O\n\n" * 20,
}
# The kind of model that each takes. "model" is the folder, and "data" a file of that kind.
COMMANDS = [
    ("gpt", "generate model time"),
    ("t5", "generate model one"),
    ("gpt", "eval model data"),
    ("gpt", "tokenize model time"),
    ("gpt", "step model time"),
    ("t5", "explain model one --out page.html"),
    ("t5", "info model"),
    ("gpt", "gradcheck model"),
    ("gpt", "train gpt data --from model --out tuned --steps 1"),
    ("bert", "train bert data --from model --out tuned --steps 1"),
    ("bert", "fill model [MASK]"),
    ("bert", "embed model time"),
    ("bert", "similar model time flies"),
    ("bert", "search model data time"),
    ("bert", "learn flies --model model"),
    ("classifier", "classify model good"),
    ("tagger", "tag model Lan"),
    ("tagger", "accent model Lan"),
]


@pytest.fixture(scope="module")
def copy_of(heed, tmp_path_factory):
    """Gives a folder with the "data" and the "model" of a kind."""
    runs = {}

    def copy(kind):
        if kind not in runs:
            runs[kind] = tmp_path_factory.mktemp(kind)
            (runs[kind] / "data").write_text(DATA[kind])
            heed("train", kind, "data", "--out", "model", *TINY, cwd=runs[kind])
        return shutil.copytree(runs[kind], tmp_path_factory.mktemp("damaged"), dirs_exist_ok=True)

    return copy


def refusal(heed, folder, *args):
    def cap():
        if "HEED_SANITIZED" not in os.environ:  # AddressSanitizer reserves terabytes of addresses
            resource.setrlimit(resource.RLIMIT_AS, (4_000_000 << 10,) * 2)

    options = {"cwd": folder, "preexec_fn": cap, "stdin": subprocess.DEVNULL, "text": True}
    with heed.start(*args, "--threads", 1, **options) as process:
        errors = process.communicate()[1]
    assert process.returncode == 1, errors
    return errors.splitlines()[-1]


def edit_json(change):
    def damage(file):
        content = json.loads(file.read_bytes())
        change(content)
        file.write_text(json.dumps(content))

    return damage


def edit_header(change):
    def damage(file):
        content = file.read_bytes()
        end = 8 + int.from_bytes(content[:8], "little")
        header = json.loads(content[8:end])
        change(header)
        text = json.dumps(header).encode()
        file.write_bytes(len(text).to_bytes(8, "little") + text + content[end:])

    return damage


def resize(size):
    return lambda file: os.truncate(file, size if size > 0 else file.stat().st_size + size)


def replace_with(content):
    return lambda file: file.write_bytes(content)


def setting(value, *keys):
    return edit_json(lambda config: config.update(dict.fromkeys(keys, value)))


def enlarge_a_tensor(header):
    next(entry for entry in header.values() if "shape" in entry)["shape"] = [2**20, 2**20]


def add_empty_tensors(header):
    header.update({f"t{i}": {"dtype": "F32", "shape": [0], "data_offsets": [0, 0]} for i in range(150_000)})


def use_a_huge_id(tokenizer):
    tokenizer["model"]["vocab"]["huge"] = 2**40


def replacing(pattern, content, times=1):
    step = {"type": "Replace", "pattern": pattern, "content": content}
    return setting({"type": "Sequence", "normalizers": [step] * times}, "normalizer")


WEIGHTS, CONFIG, TOKENIZER = "model.safetensors", "config.json", "tokenizer.json"
# The file, what is done to it, and a part of the message.
DAMAGES = {
    "cut weights": (WEIGHTS, resize(-1), "cut short"),
    "absurd layers": (CONFIG, setting(2**31 - 1, "n_layer", "num_hidden_layers", "num_layers"), "2147483647 layers"),
    "huge id": (TOKENIZER, edit_json(use_a_huge_id), "'huge' has 1099511627776"),
    "lying length": (WEIGHTS, replace_with((2**62).to_bytes(8, "little") + b"{}"), "its header would take"),
    "lying shape": (WEIGHTS, edit_header(enlarge_a_tensor), "takes 4398046511104 bytes"),
    "countless tensors": (WEIGHTS, edit_header(add_empty_tensors), "more than 1000000 values"),
    "absurd width": (CONFIG, setting(2**30, "n_embd", "hidden_size", "d_model"), "width to be at most 65536"),
    "absurd vocabulary": (CONFIG, setting(2**62, "vocab_size"), "vocab_size is 4611686018427387904"),
    "large vocabulary": (CONFIG, setting(2**24, "vocab_size"), "but config.json calls for [16777216, 8]"),
    "deep config": (CONFIG, replace_with(b'{"a":' + b"[" * 10**6), "nested more than 64 deep"),
    "vast config": (CONFIG, resize(5 << 30), "larger than 16 MiB"),
    "deep tokenizer": (TOKENIZER, replace_with(b"[" * 10**6), "nested more than 64 deep"),
    "vast tokenizer": (TOKENIZER, resize(5 << 30), "larger than 128 MiB"),
    "countless values": (TOKENIZER, replace_with(b"[" + b"0," * 5_000_000), "more than 4200000 values"),
    "backtracking": (TOKENIZER, replacing({"Regex": "(a+)+$"}, ""), 'Regex = "(a+)+$"'),
    "endless steps": (TOKENIZER, replacing({"String": "a"}, "aa", times=50), "33 steps"),
}


def check_refuses(heed, copy_of, kind, command, name):
    file, damage, words = DAMAGES[name]
    folder = copy_of(kind)
    damage(folder / "model" / file)
    assert words in refusal(heed, folder, *command.split())
    shutil.rmtree(folder)


def reads(command, name):
    """Whether the command needs the damaged part at all."""
    file = DAMAGES[name][0]
    if command.startswith("tokenize"):
        return file == TOKENIZER or name in ("deep config", "vast config")
    return file != TOKENIZER or not command.startswith(("info", "gradcheck"))


@pytest.mark.parametrize(("kind", "command"), COMMANDS)
def test_each_command_refuses_damage_to_each_file(heed, copy_of, kind, command):
    for name in ("cut weights", "absurd layers", "huge id"):
        if reads(command, name):
            check_refuses(heed, copy_of, kind, command, name)


@pytest.mark.parametrize("name", DAMAGES)
def test_each_damage_is_named(heed, copy_of, name):
    check_refuses(heed, copy_of, "gpt", "generate model time", name)


def test_a_special_token_that_the_model_lacks_is_refused_in_training(heed, copy_of):
    folder = copy_of("bert")
    renamed = {"tokenizer_class": "BertTokenizer", "cls_token": "[NEW]"}
    edit_json(lambda config: config.update(renamed))(folder / "model" / "tokenizer_config.json")
    edit_json(lambda file: file.pop("post_processor"))(folder / "model" / "tokenizer.json")  # so the class builds one
    (folder / "data").write_text(DATA["classifier"])
    message = refusal(heed, folder, "train", "classifier", "data", "--from", "model", "--out", "tuned")
    assert "the tokenizer gives the id" in message


def metadata(key, value):
    return edit_header(lambda header: header["__metadata__"].update({key: value}))


def noted_config(**keys):
    def change(header):
        notes = header["__metadata__"]
        notes["notes/config.json"] = json.dumps(json.loads(notes["notes/config.json"]) | keys)

    return edit_header(change)


CHECKPOINT_DAMAGES = {
    "cut": (resize(-1), "cut short"),
    "lying shape": (edit_header(enlarge_a_tensor), "takes 4398046511104 bytes"),
    "negative step": (metadata("step", "-1"), "step: expected a number of at least 0"),
    "absurd step": (metadata("step", str(2**63 - 1)), "step: no run reaches"),
    "absurd vocabulary": (noted_config(vocab_size=2**62), "vocab_size is 4611686018427387904"),
    "no vocabulary": (noted_config(vocab_size=0), "its vocabulary is 0, but tokens.weight has the shape"),
    "false hidden width": (noted_config(n_inner=5), "feed_forward"),
    "unknown norm": (noted_config(model_type="heed-gpt", norm_kind="batch"), "norm_kind"),
    "absurd layers": (metadata("--layers", "1000000000"), "--layers"),
    "deep tokenizer": (metadata("notes/tokenizer", "[" * 10**6), "nested more than 64 deep"),
}


@pytest.mark.parametrize("name", CHECKPOINT_DAMAGES)
def test_a_damaged_checkpoint_is_refused_and_left_as_it_is(heed, copy_of, name):
    damage, words = CHECKPOINT_DAMAGES[name]
    folder = copy_of("gpt")
    checkpoint = folder / "model" / "resume.safetensors"
    metadata("finished", "0")(checkpoint)
    damage(checkpoint)
    before = checkpoint.read_bytes()
    assert words in refusal(heed, folder, "train", "gpt", "data", "--out", "model", *TINY[:-2], "--resume")
    assert checkpoint.read_bytes() == before
