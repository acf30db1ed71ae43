"""Download SmolLM2-135M-Instruct and write it as the 8-bit GGUF file that llama.cpp serves.

conda-forge's llama.cpp has no converter, and llama.cpp's own needs PyTorch.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download(name):
    return Path(hf_hub_download(MODEL, name)).read_bytes()


def write_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def write_tokenizer(writer, config, tokenizer):
    numbers = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_token_types([gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def write_weights(writer, config, stored):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    eight_bit = gguf.GGMLQuantizationType.Q8_0
    for name, tensor in safetensors.deserialize(stored):
        # numpy has no bfloat16, which is the upper half of a float32.
        weights = (np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4").reshape(tensor["shape"])
        if heads := rotary_heads.get(name.split(".")[-2]):
            weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        renamed = names.get_name(name, try_suffixes=(".weight",))
        if weights.ndim == 2:
            writer.add_tensor(renamed, gguf.quantize(weights, eight_bit), raw_dtype=eight_bit)
        else:
            writer.add_tensor(renamed, weights)


if __name__ == "__main__":
    config = json.loads(download("config.json"))
    writer = gguf.GGUFWriter(sys.argv[1], "llama")
    write_shape(writer, config)
    write_tokenizer(writer, config, json.loads(download("tokenizer.json")))
    write_weights(writer, config, download("model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
