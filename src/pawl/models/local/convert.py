"""Safetensors to 8-bit GGUF for the SmolLM2 family. llama.cpp's own converter would bring in PyTorch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]
DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json")
Q8_0 = gguf.GGMLQuantizationType.Q8_0


def unsupported(config: Json, tokenizer: Json, chat: Json) -> str | None:
    """Why these descriptions are not of a model that `convert` gets right."""
    splitters = [step["type"] for step in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])]
    if config.get("model_type") != "llama":
        return f"its architecture is {config.get('model_type')}"
    if config.get("rope_scaling") or "rope_theta" not in config or config.get("torch_dtype") != "bfloat16":
        return "it has another position encoding, or weights that are not bfloat16"
    if splitters != ["Digits", "ByteLevel"]:
        return "it has another kind of tokenizer"
    return None if isinstance(chat.get("chat_template"), str) else "it has no chat template"


def convert(weights: list[Path], target: Path, config: Json, tokenizer: Json, chat: Json) -> None:
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_tokenizer(writer, config, tokenizer, chat)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in (pair for file in weights for pair in _tensors(file)):
        if count := heads.get(name.split(".")[-2]):
            # Transformers rotates the two halves of a head against each other; llama.cpp rotates neighbours.
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        renamed = names.get_name(name, try_suffixes=(".weight", ".bias")) or name
        if tensor.ndim == 2:
            writer.add_tensor(renamed, gguf.quantize(tensor, Q8_0), raw_dtype=Q8_0)
        else:
            writer.add_tensor(renamed, tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, config: Json, tokenizer: Json, chat: Json) -> None:
    added = tokenizer["added_tokens"]
    words = {n: word for word, n in tokenizer["model"]["vocab"].items()} | {t["id"]: t["content"] for t in added}
    kinds = {t["id"]: gguf.TokenType.CONTROL if t["special"] else gguf.TokenType.USER_DEFINED for t in added}
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([words.get(n, f"<unused{n}>") for n in numbers])
    writer.add_token_types([kinds.get(n, gguf.TokenType.NORMAL) for n in numbers])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])


def _tensors(file: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """A safetensors file is a length, a JSON index and the data. A bfloat16 is the upper half of a float32."""
    data = np.memmap(file, np.uint8, "r")
    start = 8 + int.from_bytes(bytes(data[:8]), "little")
    for name, entry in json.loads(bytes(data[8:start])).items():
        if name != "__metadata__":
            first, last = (start + offset for offset in entry["data_offsets"])
            widened = np.asarray(data[first:last]).view("<u2").astype(np.uint32) << 16
            yield name, widened.view(np.float32).reshape(entry["shape"])
