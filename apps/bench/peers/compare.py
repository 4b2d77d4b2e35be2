"""Times heed and its peers in turn, and prints the timings of docs/results.md."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from ctypes.util import find_library
from importlib.metadata import version
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TRAINING = ["gpt-tiny", "gpt-baby", "bert-mini", "t5-tiny", "cls-base", "gpt2", "lora-135m"]
INFERENCE = ["write-baby", "write-gpt2", "read-135m", "write-135m", "classify", "classify-int8", "start"]
GROUPS = {"training": TRAINING, "inference": INFERENCE}

GPT2 = "openai-community/gpt2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WORDS = "the a film story is was very not good bad long and but with little great music ending actors time"
LINES, TOKENS_IN_LINE = 2048, 24
STARTS = 3
STEPS_IN_T = 2000
OFFLINE = {"HF_HUB_OFFLINE": "1"}
AVX2 = {"HEED_KERNELS": "avx2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
AVX2 |= {"ONEDNN_MAX_CPU_ISA": "AVX2"}
INT8 = ("--precision", "int8")

Result = dict[str, Any]


def timed_lines(command: list[str], env: dict[str, str] | None = None) -> list[tuple[float, str]]:
    """Each line that the command prints, with the seconds from its start until then."""
    start = time.perf_counter()
    with subprocess.Popen(command, env=os.environ | (env or {}), stdout=subprocess.PIPE, text=True) as process:
        lines = [(time.perf_counter() - start, line) for line in process.stdout or []]
    if process.returncode != 0:
        sys.exit(f"error: `{' '.join(command)}` ended with status {process.returncode}")
    return lines


def result_of(command: list[str], env: dict[str, str] | None = None) -> Result:
    return dict(json.loads(timed_lines(command, env)[-1][1]))


def processor_has_bf16() -> bool:
    """Asks the system and not heed, so that the peer gets any instructions that heed leaves unused."""
    return not {"avx512_bf16", "amx_bf16", "bf16"}.isdisjoint(Path("/proc/cpuinfo").read_text().split())


class Sides:
    """Runs heed and the peers under the same settings."""

    def __init__(self, args: argparse.Namespace) -> None:
        tcmalloc = find_library("tcmalloc_minimal")
        if tcmalloc is None:
            sys.exit("error: PyTorch is faster with tcmalloc, so the comparison needs it. Install libtcmalloc-minimal4")
        self.peer_env = {"LD_PRELOAD": tcmalloc, "PYTHONWARNINGS": "ignore", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        # Without the instructions for it, PyTorch's bf16 is many times slower than its f32.
        self.peer_precisions = ["f32", "bf16"] if processor_has_bf16() and not args.avx2 else ["f32"]
        self.peer_threads: set[int] = set()
        self.binary: str = args.heed
        self.rounds: int = args.rounds
        self.seconds = ["--seconds", str(args.seconds)]
        self.threads = ["--threads", str(args.threads)] if args.threads else []

    def heed(self, *args: str) -> list[str]:
        return [self.binary, *args, "--json", *self.threads]

    def runtime(self, script: str, *args: str) -> Result:
        return result_of([sys.executable, str(HERE / script), *args, *self.threads], self.peer_env)

    def peer(self, script: str, *args: str) -> list[Result]:
        """PyTorch's result in each precision."""
        results = [self.runtime(script, *args, "--precision", name) for name in self.peer_precisions]
        self.peer_threads |= {result["threads"] for result in results}
        return results


def compare_training(sides: Sides, name: str) -> tuple[Result, Result]:
    ours, theirs = [], []
    script, weights = (["peft_step.py"], ["--from", SMOL]) if name == "lora-135m" else (["torch_step.py", name], [])
    for _ in range(sides.rounds):
        ours.append(result_of(sides.heed("bench", name, *weights, *sides.seconds)))
        theirs += sides.peer(*script, *sides.seconds)
    heed, peer = (min(results, key=lambda result: result["step_ms"]) for results in (ours, theirs))
    if heed["parameters"] != peer["parameters"]:
        sys.exit(f"error: {name} has {heed['parameters']} parameters in heed, and {peer['parameters']} in PyTorch")
    return heed, peer


def even_lines(sides: Sides, file: Path) -> Path:
    choose = random.Random(0).choices
    lines = [" ".join(choose(WORDS.split(), k=TOKENS_IN_LINE - 2)) for _ in range(LINES)]  # [CLS] and [SEP] are added
    file.write_text("\n".join(lines))
    tokenized = timed_lines(sides.heed("tokenize", CLASSIFIER, "--file", str(file)))
    if {len(json.loads(line)["ids"]) for _, line in tokenized} != {TOKENS_IN_LINE}:
        sys.exit(f"error: the lines to classify do not all have {TOKENS_IN_LINE} tokens")
    return file


def classify(sides: Sides, file: Path, *flags: str) -> tuple[float, list[str]]:
    """Lines a second of the whole command, which loads a real model and tokenizes the file, and the labels."""
    result_of(sides.heed("classify", CLASSIFIER, "good"))  # downloads the model, and brings it into memory
    start = time.perf_counter()
    answers = timed_lines(sides.heed("classify", CLASSIFIER, "--file", str(file), *flags), OFFLINE)
    return len(answers) / (time.perf_counter() - start), [json.loads(line)["label"] for _, line in answers]


def rates_row(work: str, unit: str, rates: list[float], peer_name: str, theirs: list[Result]) -> list[str]:
    heed, peer = max(rates), max(theirs, key=lambda result: result["rate"])
    of_peer = f"{peer['rate']:,.0f} ({peer_name}, {peer['precision']})"
    return [f"{work}, {unit}/s", f"{heed:,.0f}", of_peer, f"{heed / peer['rate']:.2f}×"]


def compare_writing(sides: Sides, name: str) -> list[str]:
    rates, theirs = [], []
    for _ in range(sides.rounds):
        rates.append(result_of(sides.heed("bench", name, *sides.seconds))["tokens_s"])
        theirs += sides.peer("transformers_use.py", name)
    return rates_row(name, "tokens", rates, "`transformers`", theirs)


def compare_quantized_writing(sides: Sides, name: str, gguf: Path) -> list[str]:
    result_of(sides.heed("export", SMOL, "--out", str(gguf), "--type", "q8_0"))
    rates, theirs = [], []
    for _ in range(sides.rounds):
        rates.append(result_of(sides.heed("bench", name, "--from", SMOL, *sides.seconds, *INT8))["tokens_s"])
        theirs.append(sides.runtime("llama_generate.py", name, str(gguf)))
    return rates_row(f"{name} in int8", "tokens", rates, "llama.cpp", theirs)


def compare_classifying(sides: Sides, file: Path) -> list[str]:
    rates, theirs = [], []
    for _ in range(sides.rounds):
        rates.append(classify(sides, file)[0])
        theirs += sides.peer("transformers_use.py", "classify")
    return rates_row(f"DistilBERT classifies {TOKENS_IN_LINE} tokens", "lines", rates, "`transformers`", theirs)


def compare_quantized_classifying(sides: Sides, file: Path) -> list[str]:
    rates, theirs = [], []
    for _ in range(sides.rounds):
        rate, labels = classify(sides, file, *INT8)
        rates.append(rate)
        theirs.append(sides.runtime("onnx_classify.py", CLASSIFIER, str(file)))
    exact = classify(sides, file, "--precision", "f32")[1]
    agreement = sum(a == b for a, b in zip(exact, labels, strict=True)) / len(exact)
    row = rates_row(f"DistilBERT classifies {file.name} in int8", "lines", rates, "ONNX Runtime", theirs)
    for column, share in ((1, agreement), (2, theirs[0]["agreement"])):
        row[column] += f"; {share:.1%} as in f32"
    return row


def compare_inference(sides: Sides, name: str, lines: Path | None) -> list[str]:
    if name in ("start", "write-baby", "write-gpt2"):
        return compare_starts(sides) if name == "start" else compare_writing(sides, name)
    with tempfile.TemporaryDirectory() as folder:
        if name.endswith("135m"):
            return compare_quantized_writing(sides, name, Path(folder, "model.gguf"))
        even = even_lines(sides, Path(folder, "random-words.txt"))
        if name == "classify":
            return compare_classifying(sides, even)
        return compare_quantized_classifying(sides, lines or even)


def compare_starts(sides: Sides) -> list[str]:
    ours = sides.heed("generate", GPT2, "Time flies", "--max-tokens", "1", "--min-tokens", "1")
    theirs = [sys.executable, str(HERE / "first_token.py"), GPT2, "Time flies"]
    for command in (ours, theirs):
        timed_lines(command)  # downloads the model, and brings all files into memory
    turns = [timed_lines(ours, OFFLINE) + timed_lines(theirs, OFFLINE) for _ in range(STARTS)]
    heed, imported, peer = (min(turn[event][0] for turn in turns) for event in range(3))
    return [
        "From the start to gpt2's first token",
        f"{heed:.2f} s",
        f"{peer:.2f} s; its imports alone, {imported:.2f} s",
        f"{peer / heed:.1f}×; {imported / heed:.1f}×",
    ]


def training_row(name: str, heed: Result, peer: Result, limits: Result) -> list[str]:
    def share(result: Result) -> str:
        return f"{result['gflops'] / limits[result['precision'] + '_gflops']:.0%} of {result['precision']}"

    steps = [f"{result['step_ms']:,.1f} ({share(result)})" for result in (heed, peer)]
    peaks = [f"{result['peak_mb']:,}" for result in (heed, peer)]
    speed, memory = peer["step_ms"] / heed["step_ms"], heed["peak_mb"] / peer["peak_mb"]
    return [name, *steps, f"{speed:.2f}×", *peaks, f"{memory:.2f}×"]


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    if rows:
        first, *others = (f"| {' | '.join(row)} |" for row in [heading, *rows])
        print(first, "|---" * len(heading) + "|", *others, "", sep="\n")


def print_setting(sides: Sides, limits: Result) -> None:
    rates = ", ".join(f"{limits[name + '_gflops']:.0f} in {name}" for name in ("f32", "bf16", "i16"))
    print(f"{limits['processor']}: GFLOP/s at most {rates},", end=" ")
    print(f"and {limits['read_gb_s']:.0f} GB/s read from memory.")
    print(f"heed: {limits['kernels']} kernels, {limits['precision']}, threads: {limits['threads']}.", end=" ")
    threads = "".join(f", threads: {count}" for count in sides.peer_threads)
    print(f"PyTorch {version('torch')} and `transformers` {version('transformers')}{threads}.")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run peer", description=__doc__)
    known = [*GROUPS, *TRAINING, *INFERENCE]
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; default: all")
    parser.add_argument("--seconds", type=float, default=6, help="of each run of `heed bench` and its PyTorch peer")
    parser.add_argument("--rounds", type=int, default=1, help="turns that each side takes; its fastest counts")
    parser.add_argument("--threads", type=int, help="default: each side's own choice")
    parser.add_argument("--lines", type=Path, help="texts for classify-int8, one a line; default: random words")
    parser.add_argument("--avx2", action="store_true", help="holds heed and PyTorch to AVX2, but not the runtimes")
    parser.add_argument("--heed", default=str(HERE.parents[2] / "build" / "heed"), help="the command to time")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    if unknown := [name for name in args.names if name not in known]:
        parser.error(f"there is no workload called {unknown[0]}; choose from {', '.join(known)}")
    args.names = [name for given in args.names or GROUPS for name in GROUPS.get(given, [given])]
    return args


def main() -> None:
    args = parse_arguments()
    os.environ.update(AVX2 if args.avx2 else {})
    sides = Sides(args)
    trained, used, trials = {}, [], []
    for name in args.names:
        print(f"Timing {name}", file=sys.stderr, flush=True)
        trials.append(result_of(sides.heed("bench", "limits")))
        if name in TRAINING:
            trained[name] = compare_training(sides, name)
        else:
            used.append(compare_inference(sides, name, args.lines))
    # A shared machine's speed varies, and a limit is the best that was seen.
    limits = trials[0] | {
        key: max(trial[key] for trial in trials) for key in trials[0] if key.endswith(("flops", "_s"))
    }

    print_table(
        ["Workload", "heed, ms (share of limit)", "PyTorch, ms (share)", "Speed", "heed, MB", "PyTorch, MB", "Memory"],
        [training_row(name, heed, peer, limits) for name, (heed, peer) in trained.items()],
    )
    print_table(["Work", "heed", "Peer", "Speed"], used)
    print_setting(sides, limits)
    if "gpt-tiny" in trained:
        seconds = STEPS_IN_T * trained["gpt-tiny"][1]["step_ms"] / 1e3
        print(f"T, PyTorch's time for {STEPS_IN_T:,} steps of gpt-tiny, is {seconds:.0f} s.")


if __name__ == "__main__":
    main()
