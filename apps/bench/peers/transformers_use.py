"""Times `transformers` at writing and at classifying, and prints one line of JSON.

Weights and tokens are random, since speed depends on neither. Nothing is loaded or tokenized within the time.
"""

import argparse
import json
import timeit
from collections.abc import Callable

import torch
import transformers

PROMPT_TOKENS = 16
BATCHES, LINES_IN_BATCH, TOKENS_IN_LINE = 4, 32, 24


def per_second(count: int, work: Callable[[], object]) -> float:
    """The best of three turns, after one that warms up."""
    return count / min(timeit.repeat(work, number=1, repeat=4)[1:])


def write(dtype: torch.dtype, tokens: int, **shape: int) -> float:
    config = transformers.GPT2Config(bos_token_id=0, eos_token_id=0, pad_token_id=0, **shape)
    model = transformers.GPT2LMHeadModel(config).to(dtype).eval()
    prompt = torch.randint(config.vocab_size, (1, PROMPT_TOKENS))
    greedy = transformers.GenerationConfig(do_sample=False, min_new_tokens=tokens, max_new_tokens=tokens)
    mask = torch.ones_like(prompt)
    return per_second(tokens, lambda: model.generate(prompt, attention_mask=mask, generation_config=greedy))


def classify(dtype: torch.dtype) -> float:
    config = transformers.DistilBertConfig()
    model = transformers.DistilBertForSequenceClassification(config).to(dtype).eval()
    batches = torch.randint(config.vocab_size, (BATCHES, LINES_IN_BATCH, TOKENS_IN_LINE))
    return per_second(BATCHES * LINES_IN_BATCH, lambda: [model(batch) for batch in batches])


WORK: dict[str, Callable[[torch.dtype], float]] = {
    "write-baby": lambda dtype: write(dtype, 128, vocab_size=65, n_positions=256, n_embd=384, n_layer=6, n_head=6),
    "write-gpt2": lambda dtype: write(dtype, 64),
    "classify": classify,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=WORK)
    parser.add_argument("--precision", choices=["f32", "bf16"], default="f32")
    parser.add_argument("--threads", type=int, help="default: PyTorch's choice")
    args = parser.parse_args()
    if args.threads:
        torch.set_num_threads(args.threads)
    with torch.inference_mode():
        rate = WORK[args.work](torch.bfloat16 if args.precision == "bf16" else torch.float32)
    print(json.dumps({"rate": rate, "precision": args.precision, "threads": torch.get_num_threads()}))


if __name__ == "__main__":
    main()
