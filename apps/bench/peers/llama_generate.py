"""Times llama.cpp on SmolLM2-135M's shape, with random weights in q8_0, and prints one line of JSON."""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import gguf
import llama_cpp
import numpy as np

LAYERS, HEADS, KEY_HEADS, WIDTH, HIDDEN, VOCABULARY = 30, 9, 3, 576, 1536, 49152
READ, PROMPT, WRITTEN = 256, 16, 64
CONTEXT, TURNS = 512, 8


def write_model(file: Path) -> None:
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_block_count(LAYERS)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KEY_HEADS)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_vocab_size(VOCABULARY)
    writer.add_context_length(CONTEXT)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("none")

    keys = WIDTH // HEADS * KEY_HEADS
    layer = {"attn_q": (WIDTH, WIDTH), "attn_k": (keys, WIDTH), "attn_v": (keys, WIDTH), "attn_output": (WIDTH, WIDTH)}
    layer |= {"ffn_gate": (HIDDEN, WIDTH), "ffn_up": (HIDDEN, WIDTH), "ffn_down": (WIDTH, HIDDEN)}
    matrices = {f"blk.{i}.{name}": shape for i in range(LAYERS) for name, shape in layer.items()}
    random, q8_0 = np.random.default_rng(0), gguf.GGMLQuantizationType.Q8_0
    for name, shape in (matrices | {"token_embd": (VOCABULARY, WIDTH)}).items():
        values = 0.02 * random.standard_normal(shape, dtype=np.float32)
        writer.add_tensor(f"{name}.weight", gguf.quantize(values, q8_0), raw_dtype=q8_0)
    for name in ["output_norm", *(f"blk.{i}.{part}_norm" for i in range(LAYERS) for part in ("attn", "ffn"))]:
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, dtype=np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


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
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()
    # As in `heed bench`, the prompt's reading gives the first token, and is within the time.
    writing = [list(range(PROMPT)), *([token] for token in range(WRITTEN - 1))]
    count, batches = (READ, [list(range(READ))]) if args.work == "read-135m" else (WRITTEN, writing)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.gguf")
        write_model(file)
        options = {"n_ctx": CONTEXT, "n_threads": args.threads, "n_threads_batch": args.threads, "verbose": False}
        seconds = min(
            seconds_for(llama_cpp.Llama(str(file), flash_attn=on, **options), batches) for on in (False, True)
        )
    print(json.dumps({"rate": count / seconds, "precision": "q8_0"}))


if __name__ == "__main__":
    main()
