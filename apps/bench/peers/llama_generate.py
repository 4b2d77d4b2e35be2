"""Times llama.cpp on a model in q8_0, and prints one line of JSON."""

import argparse
import json
import os
import time

import llama_cpp

READ, PROMPT, WRITTEN = 256, 16, 64
CONTEXT, TURNS = 512, 8


def seconds_for(model: llama_cpp.Llama, batches: list[list[int]]) -> float:
    """The best of several turns. No token is chosen from the logits."""
    times = []
    for _ in range(TURNS):
        model.reset()
        start = time.perf_counter()
        for batch in batches:
            model.eval(batch)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["read-135m", "write-135m"])
    parser.add_argument("gguf")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()
    # As in `heed bench`, the prompt's reading gives the first token, and is within the time.
    writing = [list(range(PROMPT)), *([token] for token in range(WRITTEN - 1))]
    count, batches = (READ, [list(range(READ))]) if args.work == "read-135m" else (WRITTEN, writing)
    options = {"n_ctx": CONTEXT, "n_threads": args.threads, "n_threads_batch": args.threads, "verbose": False}
    seconds = min(seconds_for(llama_cpp.Llama(args.gguf, flash_attn=on, **options), batches) for on in (False, True))
    print(json.dumps({"rate": count / seconds, "precision": "q8_0"}))


if __name__ == "__main__":
    main()
