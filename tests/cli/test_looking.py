"""`info`, `bench` and `toy`."""

import resource

import pytest


def test_info_shows_the_settings_in_force(heed):
    result = heed.json("info", "--threads", 3, "--precision", "bf16", env={"HEED_KERNELS": "reference"})
    assert (result["threads"], result["precision"], result["kernels"]) == (3, "bf16", "reference")
    assert "threads    3\n" in heed("info", "--threads", 3).stdout


def test_unknown_kernels_are_refused(heed):
    assert "avx1024" in heed.error("info", env={"HEED_KERNELS": "avx1024"})


def test_info_counts_a_models_parameters(heed, byte_model):
    width, vocabulary, context = 32, 257, 32
    layer = 12 * width**2 + 13 * width
    total = (vocabulary + context) * width + 2 * layer + 2 * width

    result = heed.json("info", byte_model)
    assert [result[key] for key in ("layers", "heads", "width", "context", "vocabulary")] == [2, 2, 32, 32, 257]
    assert result["parameters"] == sum(tensor["parameters"] for tensor in result["tensors"]) == total

    rows = heed("info", byte_model).stdout.splitlines()[3:]
    *counts, shown_total = (int(row.split()[-1].replace(",", "")) for row in rows)
    assert sum(counts) == shown_total == total
    assert layer in counts


def test_info_names_the_blocks_and_spells_out_a_layer_that_differs(heed, tmp_path):
    sizes = ("--layers", 3, "--heads", 2, "--width", 24, "--steps", 1)
    heed("train", "bert", "toy:sentences", "--recipe", "modern", *sizes, "--out", tmp_path / "run")
    result = heed.json("info", tmp_path / "run")
    assert result["architecture"] == "modernbert"
    assert result["blocks"] == "pre-norm LayerNorm, rotary positions, a gated SiLU feed-forward of 64"
    rows = dict(row.split(maxsplit=1) for row in heed("info", tmp_path / "run").stdout.splitlines() if row)
    assert "bert.layers.0.attend.norm" not in rows
    assert "bert.layers.1.attend.norm" in rows
    assert rows["bert.layers.2"].startswith("as layers.1")


def test_bench_counts_as_the_pytorch_peer_does(heed):
    result = heed.json("bench", "gpt-tiny", "--seconds", 0)
    assert (result["workload"], result["parameters"], result["steps"]) == ("gpt-tiny", 809_856, 5)
    flop = 3 * 12 * 64 * (4 * (24 * 128**2 + 2 * 64 * 128) + 2 * 128 * 65)
    assert result["gflops"] * result["step_ms"] * 1e6 == pytest.approx(flop)
    assert result["peak_mb"] * 2**20 > 4 * 4 * 809_856  # weights, gradients and two moments


def test_a_profile_accounts_for_the_whole_step(heed):
    result = heed.json("bench", "gpt-tiny", "--seconds", 0, "--batch", 3, "--context", 20, "--profile")
    profile = result["profile"]
    flop = 3 * 3 * 20 * (4 * (24 * 128**2 + 2 * 20 * 128) + 2 * 128 * 65)
    assert result["gflops"] * result["step_ms"] * 1e6 == pytest.approx(flop)
    for rows in (profile["kernels"], profile["modules"]):
        assert sum(row["gflops"] * row["ms"] * 1e6 for row in rows) == pytest.approx(flop)
        assert sum(row["ms"] for row in rows) + profile["outside_ms"] == pytest.approx(profile["step_ms"])
    assert 0 < profile["outside_ms"] < profile["step_ms"]

    calls = {row["name"]: row["calls"] for row in profile["kernels"] + profile["products"] + profile["modules"]}
    assert calls["attention"] == calls["60 x 512 x 128, A B^T"] == pytest.approx(4)
    assert {"layers.*.feed_forward.up, backward", "clipping and the optimizer"} <= calls.keys()
    assert "outside the kernels" in heed("bench", "--seconds", 0, "--batch", 1, "--profile").stdout


def test_bench_writes_as_many_tokens_as_it_says(heed):
    result = heed.json("bench", "write-baby", "--seconds", 0, "--context", 5, "--batch", 2, "--profile")
    calls = {row["name"].split(",")[0]: row["calls"] for row in result["profile"]["products"]}
    assert calls["2 x 65 x 384"] == pytest.approx(5)
    assert result["tokens_s"] * result["step_ms"] == pytest.approx(2 * 5 * 1000)


def test_bench_measures_the_machine(heed):
    limits = heed.json("bench", "limits", "--threads", 1)
    assert all(0 < limits[key] < 10_000 for key in ("f32_gflops", "bf16_gflops", "read_gb_s"))
    assert "workload" in heed.error("bench", "limits", "--profile", status=2)


def test_running_out_of_memory_is_one_line(heed):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2**28, 2**28))

    with heed.start("bench", "gpt2", "--threads", 1, preexec_fn=limit_memory) as process:
        (message,) = process.stderr.read().decode().splitlines()
    assert process.returncode == 1
    assert message.startswith("error: ") and "memory" in message


def test_toy_lists_corpora_and_prints_each(heed):
    corpora = heed.json_lines("toy")
    assert [line.split()[0] for line in heed("toy").stdout.splitlines()] == [f"toy:{c['name']}" for c in corpora] != []
    for corpus in corpora:
        text = heed("toy", corpus["name"]).stdout
        assert corpus["prompt"] in text
        assert heed.json("toy", f"toy:{corpus['name']}")["text"] == text


def test_an_unknown_toy_names_the_known_ones(heed):
    assert "stories" in heed.error("toy", "novels")


@pytest.mark.parametrize(
    ("workload", "parameters", "gflop"), [("bert-mini", 5_364_480, 45.86), ("t5-tiny", 7_606_784, 47.46)]
)
def test_bench_has_the_peers_encoders(heed, workload, parameters, gflop):
    """The figures are those of apps/bench/peers/torch_step.py."""
    result = heed.json("bench", workload, "--seconds", 0)
    assert result["parameters"] == parameters
    assert result["gflops"] * result["step_ms"] / 1e3 == pytest.approx(gflop, abs=0.01)
