"""first_token.py MODEL TEXT prints one line once `transformers` is imported, and another with the first token."""

import sys

from transformers import AutoTokenizer, GPT2LMHeadModel, logging


def main(name: str, text: str) -> None:
    print("imported", flush=True)
    logging.disable_progress_bar()
    tokenizer, model = AutoTokenizer.from_pretrained(name), GPT2LMHeadModel.from_pretrained(name)
    ids = model.generate(**tokenizer(text, return_tensors="pt"), max_new_tokens=1, pad_token_id=0)
    print(repr(tokenizer.decode(ids[0, -1])), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
