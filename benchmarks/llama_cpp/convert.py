"""Writes small Hugging Face models in GGUF, the only format that llama.cpp reads.

It covers BERT, and Llama with SmolLM's tokeniser. llama.cpp's own converter needs PyTorch, and is
not in its conda-forge package.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

_Json = dict[str, Any]
_Tensor = NDArray[np.float32]
# Maps the layers of a cross-encoder's head to their GGUF names.
_CLASSIFIER = {"pooler.dense": "cls", "classifier": "cls.output"}


def convert(repository: str, target: Path) -> None:
    config, tokenizer = (_read(repository, name) for name in ("config.json", "tokenizer.json"))
    architecture = gguf.MODEL_ARCH[config["model_type"].upper()]
    unfinished = target.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, config["model_type"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in vocabulary])
    if architecture == gguf.MODEL_ARCH.BERT:
        _describe_bert(writer, config, vocabulary, special)
    else:
        writer.add_token_merges(tokenizer["model"]["merges"])
        writer.add_chat_template(_read(repository, "tokenizer_config.json")["chat_template"])
        _describe_llama(writer, config, vocabulary)

    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    is_classifier = config["architectures"][0].endswith("Classification")
    for name, tensor in _tensors(repository, config):
        layer, _, kind = name.removeprefix("bert.").rpartition(".")
        if is_classifier or layer not in _CLASSIFIER:
            writer.add_tensor(f"{_CLASSIFIER.get(layer) or names[layer]}.{kind}", tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(target)


def _read(repository: str, name: str) -> _Json:
    return dict(json.loads(Path(hf_hub_download(repository, name)).read_bytes()))


def _describe_bert(
    writer: gguf.GGUFWriter, config: _Json, vocabulary: list[str], special: set[str]
) -> None:
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_tokenizer_model("bert")
    writer.add_token_type_count(config["type_vocab_size"])
    # Convert the tokens: WordPiece marks pieces that continue a word, and llama.cpp those that
    # begin one.
    writer.add_token_list(
        [t if t in special else t[2:] if t.startswith("##") else f"▁{t}" for t in vocabulary]
    )


def _describe_llama(writer: gguf.GGUFWriter, config: _Json, vocabulary: list[str]) -> None:
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def _tensors(repository: str, config: _Json) -> Iterator[tuple[str, _Tensor]]:
    """The model's weights as 32-bit floats."""
    stored = Path(hf_hub_download(repository, "model.safetensors")).read_bytes()
    heads = {"q_proj": "num_attention_heads", "k_proj": "num_key_value_heads"}
    for name, view in safetensors.deserialize(stored):
        if view["dtype"] == "BF16":  # The upper half of a 32-bit float.
            values = (np.frombuffer(view["data"], np.uint16).astype(np.uint32) << 16).view("f4")
        elif view["dtype"] == "F32":
            values = np.frombuffer(view["data"], np.float32)
        else:  # BERT stores its position numbers beside its weights.
            continue
        shape = view["shape"]
        if count := heads.get(name.split(".")[-2]):
            # Reorder the rows for llama.cpp, whose rotary embeddings pair neighbouring rows, not a
            # head's two halves.
            values = values.reshape(config[count], 2, -1, shape[1]).swapaxes(1, 2)
        yield name, values.reshape(shape)
