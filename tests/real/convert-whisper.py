"""Usage: convert-whisper.py REPOSITORY DOWNLOADS OUTPUT

Turns a Whisper model on Hugging Face into whisper.cpp's format. conda-forge's whisper.cpp comes without its converter.
"""

import json
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

repository, downloads, output = sys.argv[1:]

MAGIC = 0x67676D6C
SHAPE = """vocab_size max_source_positions d_model encoder_attention_heads encoder_layers
    max_target_positions d_model decoder_attention_heads decoder_layers num_mel_bins""".split()
HALF_PRECISION = 1

# From Transformers' names of tensors to OpenAI's, applied in this order.
RENAMES = {
    "model.": "",
    "layers.": "blocks.",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "final_layer_norm": "mlp_ln",
    "_layer_norm": "_ln",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


def download(name):
    return Path(hf_hub_download(repository, name, local_dir=downloads))


def read_json(name):
    return json.loads(download(name).read_text(encoding="utf-8"))


def integers(*values):
    return np.array(values, "<i4").tobytes()


def vocabulary():
    """The file writes each byte as a printable character: as itself, or as the next free one from U+0100."""
    printable = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
    others = [byte for byte in range(256) if byte not in printable]
    byte_of = {chr(byte): byte for byte in printable} | {chr(256 + n): byte for n, byte in enumerate(others)}
    ids = read_json("vocab.json")
    return [bytes(byte_of[character] for character in token) for token in sorted(ids, key=ids.get)]


def tensor_record(name, tensor):
    for old, new in RENAMES.items():
        name = name.replace(old, new)
    is_half = tensor.ndim > 1 and "positional" not in name
    if "conv" in name and tensor.ndim == 1:
        tensor = tensor[:, None]
    header = integers(tensor.ndim, len(name), is_half, *reversed(tensor.shape))
    return header + name.encode() + tensor.astype("<f2" if is_half else "<f4").tobytes()


config = read_json("config.json")
filters = np.array(read_json("preprocessor_config.json")["mel_filters"], "<f4")
tokens = vocabulary()

with open(output, "wb") as file:
    file.write(integers(MAGIC, *(config[key] for key in SHAPE), HALF_PRECISION))
    file.write(integers(*filters.shape) + filters.tobytes())
    file.write(integers(len(tokens)) + b"".join(integers(len(token)) + token for token in tokens))
    for name, tensor in load_file(download("model.safetensors")).items():
        file.write(tensor_record(name, tensor))
