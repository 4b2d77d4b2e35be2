"""Models by name, against a mock of the hub."""

import fcntl
import json
import os
import pwd
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest
from mock_hub import MockHub, checksum

WEIGHTS = "model.safetensors"
NEEDED = ["config.json", "tokenizer_config.json", "tokenizer.json", "generation_config.json", WEIGHTS]
OFFLINE = {"HF_HUB_OFFLINE": "True"}


@pytest.fixture
def files(char_model):
    saved = {name: (char_model / name).read_bytes() for name in NEEDED}
    return {"README.md": b"A model", "pytorch_model.bin": b"pickle"} | saved


@pytest.fixture
def hub(files):
    hub = MockHub(files)
    yield hub
    hub.close()


@pytest.fixture
def online(heed, hub, tmp_path, monkeypatch):
    """The command, with the mock as its hub, an empty cache, and an empty folder to run in."""
    online = type(heed)(heed.binary)
    online.env = {name: value for name, value in heed.env.items() if not name.startswith(("HF_", "HUGGING", "TRANSF"))}
    online.env |= {"HF_ENDPOINT": hub.hub.url, "HF_HOME": str(tmp_path / "home"), "no_proxy": "*"}
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return online


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "home" / "hub" / "models--org--tiny"


def setting(**fields):
    return lambda answer: vars(answer).update(fields)


def with_header(name, value):
    return lambda answer: answer.headers.update({name: value})


def test_the_needed_files_go_into_the_standard_cache_once(online, hub, files, cache, char_model):
    arguments = ("time", "--temperature", 0, "--max-tokens", 8)
    first = online("generate", "org/tiny", *arguments)
    assert first.stdout == online("generate", char_model, *arguments).stdout
    assert f"Downloading {WEIGHTS}" in first.stderr
    assert hub.downloads() == NEEDED
    snapshot = cache / "snapshots" / hub.commit
    assert (cache / "refs" / "main").read_text() == hub.commit
    assert (cache / ".no_exist" / hub.commit / "added_tokens.json").is_file()
    for name in NEEDED:
        assert str((snapshot / name).readlink()) == "../../blobs/" + checksum(name, files[name])
        assert (snapshot / name).read_bytes() == files[name]

    hub.hub.requests.clear()
    assert "Downloading" not in online("info", "org/tiny").stderr
    assert len(hub.hub.requests) == 1
    online("info", f"org/tiny@{hub.commit}")
    online("info", "org/tiny", env=OFFLINE)
    assert len(hub.hub.requests) == 1


@pytest.mark.parametrize(
    "command", ["fill", "classify", "tag", "embed", "similar", "accent", "eval", "step", "gradcheck", "chat"]
)
def test_commands_take_a_name(online, command):
    texts = {"similar": ["a", "b"], "gradcheck": [], "chat": []}.get(command, ["a"])
    assert "has no model org/other" in online.error(command, "org/other", *texts)


def test_tokenize_needs_no_weights(online, hub):
    assert online.json("tokenize", "org/tiny", "time")["tokens"] == list("time")
    assert hub.downloads() == NEEDED[:3]
    assert f"lacks {WEIGHTS}" in online.error("info", "org/tiny", env=OFFLINE)


def test_a_revision_and_a_new_commit(online, hub, files, cache):
    online("info", "org/tiny")
    newer = hub.publish(files | {"generation_config.json": b"{ }"})
    proposed = hub.publish(files, "refs/pr/1")
    online("info", "org/tiny")
    online("info", "org/tiny@refs/pr/1")
    assert hub.downloads() == [*NEEDED, "generation_config.json"]
    assert (cache / "refs" / "main").read_text() == newer
    assert (cache / "refs" / "refs" / "pr" / "1").read_text() == proposed
    assert "no branch, tag or commit 'v9'" in online.error("info", "org/tiny@v9")


def sharded(files, shard):
    header = json.loads(files[WEIGHTS][8 : 8 + int.from_bytes(files[WEIGHTS][:8], "little")])
    index = {"metadata": {}, "weight_map": {name: shard for name in header if name != "__metadata__"}}
    others = {name: body for name, body in files.items() if name != WEIGHTS}
    return others | {WEIGHTS + ".index.json": json.dumps(index).encode(), shard: files[WEIGHTS]}


def pooled_in(path):
    modules = [{"path": "", "type": "models.Transformer"}, {"path": path, "type": "models.Pooling"}]
    return {"modules.json": json.dumps(modules).encode(), f"{path}/config.json": b"{ }"}


def test_shards_and_sentence_files(online, hub, files, cache):
    commit = hub.publish(sharded(files, "part-1.safetensors") | pooled_in("1_Pooling"))
    online("info", "org/tiny")
    assert hub.downloads()[-4:] == [
        "modules.json",
        "1_Pooling/config.json",
        WEIGHTS + ".index.json",
        "part-1.safetensors",
    ]
    assert (cache / "snapshots" / commit / "1_Pooling" / "config.json").read_text() == "{ }"


def test_no_path_from_the_server_leaves_the_folder(online, hub, files, tmp_path):
    for path in ("../../../../escaped", str(tmp_path / "escaped")):
        hub.publish(sharded(files, path + ".safetensors"))
        assert "not a plain path" in online.error("info", "org/tiny")
        hub.publish(files | pooled_in(path))
        assert "not a plain path" in online.error("info", "org/tiny")
        for header in ("ETag", "X-Repo-Commit"):
            hub.fail("HEAD", "config.json", with_header(header, path), times=1)
            assert "no valid commit and checksum" in online.error("info", "org/tiny")
    assert list(tmp_path.rglob("escaped*")) == []


def test_a_redirect_goes_only_to_the_web_and_not_for_ever(online, hub, tmp_path):
    hub.fail("HEAD", "config.json", setting(status=302, headers={"Location": f"file://{tmp_path}/x"}), times=1)
    assert "not https" in online.error("info", "org/tiny")
    hub.fail("HEAD", "config.json", setting(status=302, headers={"Location": "config.json"}))
    assert "redirects more than" in online.error("info", "org/tiny")


@pytest.mark.parametrize("in_file", [False, True])
def test_the_token_goes_to_the_hub_alone(online, hub, tmp_path, in_file):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "token").write_text("made-up\n" if in_file else "overruled")
    online("info", "tiny", env={} if in_file else {"HF_TOKEN": "made-up"})
    assert {request.headers["Authorization"] for request in hub.hub.requests} == {"Bearer made-up"}
    assert [request.headers["Authorization"] for request in hub.store.requests] == [None]


@pytest.mark.parametrize("in_file", [False, True])
def test_no_token_is_sent_if_that_is_turned_off(online, hub, tmp_path, in_file):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "token").write_text("made-up")
    env = {"HF_HUB_DISABLE_IMPLICIT_TOKEN": "On"} | ({} if in_file else {"HF_TOKEN": "made-up"})
    assert "unset HF_HUB_DISABLE_IMPLICIT_TOKEN" in online.error("tokenize", "org/private", "a", env=env)
    online("tokenize", "org/tiny", "a", env=env)
    assert {request.headers["Authorization"] for request in hub.hub.requests} == {None}


@pytest.mark.parametrize("start", ["~", "$HOME", "${HOME}"])
def test_paths_are_expanded(online, hub, tmp_path, start):
    (tmp_path / "secret").write_text("made-up")
    env = {"HOME": str(tmp_path), "HF_TOKEN_PATH": f"{start}/secret", "HF_HUB_CACHE": f"{start}/$UNSET_NAME"}
    online("tokenize", "org/tiny", "a", env=env)
    assert {request.headers["Authorization"] for request in hub.hub.requests} == {"Bearer made-up"}
    assert (tmp_path / "$UNSET_NAME" / "models--org--tiny").is_dir()


def test_without_home_the_users_folder_is_looked_up(online, tmp_path):
    users = [user for user in pwd.getpwall() if user.pw_uid == os.getuid() and Path(user.pw_dir).is_dir()]
    if not users:
        pytest.skip("this user has no folder")
    online("tokenize", "org/tiny", "a")
    online.env.pop("HOME", None)
    way = os.path.relpath((tmp_path / "home").resolve(), Path(users[0].pw_dir).resolve())
    for start in ("~", f"~{users[0].pw_name}"):
        online("tokenize", "org/tiny", "a", env=OFFLINE | {"HF_HOME": f"{start}/{way}"})


def test_without_links_a_snapshot_holds_the_files(online, hub, files, cache):
    online("tokenize", "org/tiny", "a")
    older = cache / "snapshots" / hub.commit
    newer = cache / "snapshots" / hub.publish(files)
    for _ in range(2):
        online("info", "org/tiny", env={"HF_HUB_DISABLE_SYMLINKS": "1"})
    assert hub.downloads() == NEEDED
    assert {file.name: file.read_bytes() for file in newer.iterdir() if not file.is_symlink()} == {
        name: files[name] for name in NEEDED
    }
    # A new blob is moved, and one that is linked to is copied.
    assert {blob.resolve() for blob in (cache / "blobs").iterdir()} == {(older / name).resolve() for name in NEEDED[:3]}


@pytest.mark.parametrize("kept", [[], ["X-Error-Code"], ["X-Repo-Commit"]])
def test_a_404_that_is_not_the_hubs_word_is_not_remembered(online, hub, files, cache, kept):
    commit = hub.publish(files | pooled_in("1_Pooling"))
    headers = {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
    hub.fail("HEAD", "modules.json", setting(status=404, headers={name: headers[name] for name in kept}), times=2)
    online("info", "org/tiny")
    assert online("info", f"org/tiny@{commit}").stderr == ""
    assert not (cache / ".no_exist" / commit / "modules.json").exists()
    online("info", "org/tiny")
    assert hub.downloads()[-2:] == ["modules.json", "1_Pooling/config.json"]


def test_a_refusal_comes_with_the_hubs_own_words(online, hub):
    def error(status, words, method="HEAD", file="config.json"):
        hub.fail(method, file, setting(status=status, headers={"X-Error-Message": words}, body=b""), times=1)
        return online.error("info", "org/tiny", env={"HF_TOKEN": "made-up"})

    stale = error(401, "Invalid credentials in Authorization header")
    assert 'refuses the token in HF_TOKEN ("Invalid credentials in Authorization header")' in stale
    assert "made-up" not in stale
    assert '403 ("Enable access to gated repositories")' in error(403, "Enable access to gated repositories")
    assert '403 ("Over quota?[2J")' in error(403, "Over quota\x1b[2J", "GET", WEIGHTS)


@pytest.mark.parametrize(
    ("method", "file", "headers"),
    [
        ("HEAD", "/config.json", {"RateLimit": '"resolvers"; r=0; t=1', "Retry-After": "9999"}),
        ("GET", WEIGHTS, {"RateLimit": '"resolvers";r=7;t=9999', "Retry-After": "1"}),
    ],
)
def test_it_waits_as_long_as_the_hub_asks(online, hub, method, file, headers):
    opens = []

    def limit(answer):
        opens.append(time.monotonic() + 1)
        if time.monotonic() < opens[0]:
            vars(answer).update(status=429, headers=headers, body=b"")

    hub.fail(method, file, limit, times=2)
    assert online("info", "org/tiny").stderr.count("429, with a wait of 1 s; trying again") == 1


def test_a_very_long_wait_is_named_and_not_waited_for(online, hub):
    hub.fail(
        "HEAD", "config.json", setting(status=429, headers={"Retry-After": "3600", "X-Error-Message": "Slow down"})
    )
    assert '429 ("Slow down"), with a wait of 3600 s' in online.error("info", "org/tiny")
    assert len(hub.hub.requests) == 1


def test_a_download_goes_on_after_each_break(online, hub):
    hub.fail("HEAD", "config.json", setting(status=503), times=1)
    hub.fail("GET", WEIGHTS, setting(sent=1000), times=5)
    assert "trying again" in online("info", "org/tiny").stderr
    assert [request.headers["Range"] for request in hub.store.requests] == [None] + [
        f"bytes={1000 * n}-" for n in range(1, 6)
    ]


@pytest.mark.parametrize("case", ["sound", "damaged", "whole", "range ignored"])
def test_a_download_that_an_earlier_run_left(online, hub, files, cache, case):
    blob = cache / "blobs" / checksum(WEIGHTS, files[WEIGHTS])
    blob.parent.mkdir(parents=True)
    start = {"damaged": b"x" * 500, "whole": files[WEIGHTS]}.get(case, files[WEIGHTS][:500])
    blob.with_suffix(".incomplete").write_bytes(start)
    if case == "range ignored":
        hub.fail("GET", WEIGHTS, setting(status=200, headers={}, body=files[WEIGHTS]))
    online("info", "org/tiny")
    assert blob.read_bytes() == files[WEIGHTS]
    expected = {"damaged": ["bytes=500-", None], "whole": []}.get(case, ["bytes=500-"])
    assert [request.headers["Range"] for request in hub.store.requests] == expected


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        (WEIGHTS, lambda body: body[::-1], "checksum is wrong"),
        ("tokenizer.json", lambda body: body[::-1], "checksum is wrong"),
        (WEIGHTS, lambda body: body + b"x", "more came than"),
    ],
)
def test_a_wrong_file_never_enters_the_cache(online, hub, files, cache, name, spoil, message):
    hub.fail("GET", name, setting(body=spoil(files[name])))
    assert message in online.error("info", "org/tiny")
    assert list(cache.glob(f"blobs/{checksum(name, files[name])}*")) == []
    online.error("info", "org/tiny", env=OFFLINE)


def test_the_cache_serves_when_the_hub_does_not(online, hub, files):
    expected = online("info", "org/tiny").stdout

    def falls_back(**env):
        done = online("info", "org/tiny", env=env)
        return done.stdout == expected and "Taking the cached copy" in done.stderr and "again" not in done.stderr

    hub.fail("HEAD", "config.json", setting(status=500), times=1)
    assert falls_back()
    woken = threading.Event()
    hub.fail("HEAD", "config.json", lambda _: woken.wait(), times=1)
    assert falls_back(HF_HUB_ETAG_TIMEOUT="1")
    woken.set()
    hub.publish(files | {WEIGHTS: b"newer"})
    hub.fail("GET", WEIGHTS, setting(status=403))
    assert falls_back()
    hub.close()
    assert falls_back()
    assert "could not be asked for org/other" in online.error("info", "org/other")


def test_a_download_waits_for_the_lock_of_another(online, hub, files, cache):
    blob = cache / "blobs" / checksum(WEIGHTS, files[WEIGHTS])
    lock = cache.parent / ".locks" / cache.name / (blob.name + ".lock")
    lock.parent.mkdir(parents=True)
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        process = online.start("info", "org/tiny", stdout=subprocess.DEVNULL)
        assert any(b"Waiting for another download" in line for line in process.stderr)
        blob.write_bytes(files[WEIGHTS])
    process.communicate()
    assert process.returncode == 0
    assert hub.store.requests == []


def test_what_cannot_be_used_is_named_before_weights_are_downloaded(online, hub, files):
    def error_with(changed, without=()):
        hub.publish({name: body for name, body in (files | changed).items() if name not in without})
        return online.error("info", "org/tiny")

    assert "only pickled weights" in error_with({}, [WEIGHTS])
    assert f"has no {WEIGHTS}" in error_with({}, [WEIGHTS, "pytorch_model.bin"])
    assert "has no config.json" in error_with({}, ["config.json"])
    assert "has no tokenizer.json" in error_with({}, ["tokenizer.json"])
    assert '"mamba"' in error_with({"config.json": b'{"model_type": "mamba"}'})
    assert "PhobertTokenizer" in error_with({"tokenizer_config.json": b'{"tokenizer_class": "PhobertTokenizer"}'})
    hub.fail("HEAD", "config.json", setting(status=401, headers={"X-Error-Code": "GatedRepo"}))
    assert "is gated: accept its terms" in error_with({})
    assert hub.store.requests == []


def test_a_path_asks_no_server(online, hub, tmp_path, char_model):
    shutil.copytree(char_model, tmp_path / "work" / "org" / "tiny")
    online("info", "org/tiny")
    for path in ("org/tinny", "./tiny", "tiny/", "a/b/c", "../tiny", "my model", tmp_path / "tiny"):
        assert "no such folder. A model is" in online.error("info", path)
    assert "runs/x: no such folder, and the cache has no" in online.error("info", "runs/x", env=OFFLINE)
    assert hub.hub.requests == []
    assert "runs/x: no such folder, and" in online.error("info", "runs/x")


def test_a_run_from_a_name_resumes_without_the_hub_or_the_cache(online, hub, cache, char_model):
    command = ("train", "gpt", char_model.parent / "text.txt", "--out", "run", "--steps", 2, "--resume", "--from")
    assert hub.commit in online.json(*command, "org/tiny")["flags"]
    shutil.rmtree(cache)
    hub.hub.requests.clear()
    assert "has finished already" in online(*command, "org/tiny").stderr
    assert "cannot resume" in online.error(*command, "org/other")
    assert hub.hub.requests == []


def test_a_model_too_large_for_the_machine_is_refused_before_its_weights(online, hub, files):
    config = json.loads(files["config.json"]) | {"n_embd": 32768, "n_inner": 131072, "n_layer": 1000}
    hub.publish(files | {"config.json": json.dumps(config).encode()})
    assert "its weights were not downloaded" in online("generate", "org/tiny", "time", status=1).stderr
    assert WEIGHTS not in hub.downloads()


def test_an_adapter_is_fetched_with_its_base(online, hub, files, char_model, tmp_path):
    online(
        "train", "gpt", "toy:stories", "--from", char_model, "--lora", 2, "--steps", 30, "--lr", 0.02, "--out", "run"
    )
    adapter = {file.name: file.read_bytes() for file in Path("run/adapter").iterdir()}
    config = json.loads(adapter["adapter_config.json"]) | {"base_model_name_or_path": "org/tiny"}
    hub.publish(adapter | {"adapter_config.json": json.dumps(config).encode()}, revision="adapter")
    losses = [
        online.json("eval", model, "toy:stories", "--precision", "f32")["loss"]
        for model in ("org/tiny@adapter", "run", char_model)
    ]
    assert losses[0] == pytest.approx(losses[1], abs=1e-5)
    assert losses[0] < losses[2] - 1e-3
