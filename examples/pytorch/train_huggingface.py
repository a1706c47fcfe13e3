"""Trains a tiny language model with Hugging Face's Trainer. One line makes it a cooperative spot job."""

import argparse
import hashlib
import time

import torch
import weft.huggingface
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments, set_seed

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pause", type=float, default=0, help="seconds to add to each batch")
pause = parser.parse_args().pause

set_seed(0)
model = GPT2LMHeadModel(GPT2Config(vocab_size=32, n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0))
model.register_forward_hook(lambda *_: time.sleep(pause))
texts = [{"input_ids": text, "labels": text} for text in torch.randint(32, (400, 8))]
arguments = TrainingArguments("output", num_train_epochs=2, save_strategy="no", logging_steps=5, disable_tqdm=True)
trainer = Trainer(model, arguments, train_dataset=texts)

weft.huggingface.attach(trainer)
trainer.train()

weights = repr([parameter.tolist() for parameter in model.parameters()])
print(f"weights {hashlib.sha256(weights.encode()).hexdigest()}")
