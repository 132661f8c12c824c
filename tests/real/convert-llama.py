"""Usage: convert-llama.py REPOSITORY DOWNLOADS OUTPUT

Turns a SmolLM2 model on Hugging Face into an 8-bit GGUF file. conda-forge's llama.cpp comes without its converter.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

repository, downloads, output = sys.argv[1:]


def download(name):
    return Path(hf_hub_download(repository, name, local_dir=downloads))


def add_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer, config, tokenizer):
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {added["content"] for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def read_tensors(path):
    """Yields a safetensors file's bfloat16 tensors as float32, of which they are the upper half."""
    data = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, tensor in header.items():
        first, end = tensor["data_offsets"]
        halves = np.frombuffer(data[start + first : start + end], "<u2")
        yield name, (halves.astype("<u4") << 16).view("<f4").reshape(tensor["shape"])


def add_tensors(writer, config, path):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in read_tensors(path):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows of a head, where Transformers pairs its two halves.
            weights = weights.reshape(-1, 2, head_size // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim > 1 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)


config = json.loads(download("config.json").read_bytes())
writer = gguf.GGUFWriter(output, "llama")
add_shape(writer, config)
add_tokenizer(writer, config, json.loads(download("tokenizer.json").read_bytes()))
add_tensors(writer, config, download("model.safetensors"))
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
