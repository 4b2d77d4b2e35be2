"""Times heed and PyTorch in turn on the same workloads, and prints the ratios. It needs a Python that has PyTorch."""

import argparse
import json
import os
import subprocess
import sys
from ctypes.util import find_library
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
WORKLOADS = ["gpt-tiny", "gpt-baby", "bert-mini", "t5-tiny", "cls-base", "gpt2"]
Result = dict[str, Any]


def run(command: list[str], preload: str | None = None) -> Result:
    env = os.environ | ({"LD_PRELOAD": preload} if preload else {})
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(f"error: `{' '.join(command)}` ended with status {done.returncode}")
    return dict(json.loads(done.stdout))


def processor_has_bf16() -> bool:
    """Asks the system and not heed, so that the peer gets any instructions that heed leaves unused."""
    return not {"avx512_bf16", "amx_bf16", "bf16"}.isdisjoint(Path("/proc/cpuinfo").read_text().split())


def fastest(results: list[Result]) -> Result:
    return min(results, key=lambda result: result["step_ms"])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS, help="default: %(default)s")
    parser.add_argument("--seconds", default="6", help="of each measurement")
    parser.add_argument("--rounds", type=int, default=1, help="turns that each side takes; its fastest counts")
    parser.add_argument("--threads", help="default: each side's own choice")
    parser.add_argument("--heed", default=str(HERE.parents[2] / "build" / "heed"), help="the command to time")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    tcmalloc = find_library("tcmalloc_minimal")
    if tcmalloc is None:
        sys.exit("error: PyTorch is faster with tcmalloc, so the comparison needs it. Install libtcmalloc-minimal4")
    # Without the instructions for it, PyTorch's bf16 is many times slower than its f32.
    precisions = ["f32", "bf16"] if processor_has_bf16() else ["f32"]
    flags = ["--seconds", args.seconds, *(["--threads", args.threads] if args.threads else [])]

    print("| Workload | heed, ms | PyTorch, ms | Speed | heed, MB | PyTorch, MB | Memory |")
    print("|---|---|---|---|---|---|---|", flush=True)
    for workload in args.workloads:
        ours, theirs = [], []
        for _ in range(args.rounds):
            ours.append(run([args.heed, "bench", workload, "--json", *flags]))
            peer_command = [sys.executable, str(HERE / "torch_step.py"), workload, *flags]
            theirs += [run([*peer_command, "--precision", precision], tcmalloc) for precision in precisions]
        heed, peer = fastest(ours), fastest(theirs)
        if heed["parameters"] != peer["parameters"]:
            sys.exit(f"error: {workload} has {heed['parameters']} parameters in heed, {peer['parameters']} in PyTorch")
        print(
            f"| {workload} | {heed['step_ms']:.1f} ({heed['precision']}) | {peer['step_ms']:.1f} ({peer['precision']}) "
            f"| {peer['step_ms'] / heed['step_ms']:.2f}× "
            f"| {heed['peak_mb']} | {peer['peak_mb']} | {heed['peak_mb'] / peer['peak_mb']:.2f}× |",
            flush=True,
        )
    print(f"\n{heed['processor']}. heed: {heed['kernels']} kernels, threads: {heed['threads']}.", end=" ")
    print(f"PyTorch {peer['torch']}: eager, tcmalloc, threads: {peer['threads']}.")


if __name__ == "__main__":
    main()
