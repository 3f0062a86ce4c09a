"""A chat model from Hugging Face as an agent. It needs `pip install transformers`.

hearts evaluate examples/language_model.py:ChatModel --rules mini --against random --deals 10

LANGUAGE_MODEL names another model, or a folder that holds one.
"""

import functools
import os

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from hearts_agents import TextAgent

MODEL = os.environ.get("LANGUAGE_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")
PROMPTS_AT_ONCE = 16
# A model this small recites the list of moves, so its reply is begun for it, and ends at the first move that it names.
# To let a larger one reason, use "", None and some hundreds of tokens.
OPENING, STOPS, NEW_TOKENS = "Answer:", ["♣", "♦", "♥", "♠", "add", "subtract"], 8


@functools.cache  # An evaluation makes its agents afresh for each opponent.
def load(name: str) -> tuple[PreTrainedTokenizerBase, PreTrainedModel]:
    tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    device, dtype = ("cuda", "auto") if torch.cuda.is_available() else ("cpu", torch.float32)
    return tokenizer, AutoModelForCausalLM.from_pretrained(name, dtype=dtype).to(device)


def complete(prompts: list[str], name: str = MODEL) -> list[str]:
    tokenizer, model = load(name)
    chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
    texts = tokenizer.apply_chat_template(chats, tokenize=False, add_generation_prompt=True)
    replies = []
    for first in range(0, len(texts), PROMPTS_AT_ONCE):
        some = [text + OPENING for text in texts[first : first + PROMPTS_AT_ONCE]]
        inputs = tokenizer(some, padding=True, add_special_tokens=False, return_tensors="pt").to(model.device)
        tokens = model.generate(
            **inputs, max_new_tokens=NEW_TOKENS, do_sample=False, stop_strings=STOPS, tokenizer=tokenizer
        )
        replies += tokenizer.batch_decode(tokens[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)
    return [OPENING + reply for reply in replies]


class ChatModel(TextAgent):
    def __init__(self, name: str = MODEL, tries: int = 3) -> None:
        super().__init__(functools.partial(complete, name=name), tries, name)
