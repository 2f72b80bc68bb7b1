"""Converts HuggingFaceTB/SmolLM2-135M-Instruct to a Q4_K_M GGUF file, once, and prints its path.

The tests, the benchmarks and the review-tone example share it. Q4_K_M, because Q8_0 hides the faults of
determinism that the tests look for. Needs evalgate's `gguf` extra and the `gguf` package.
"""

import ctypes
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FOLDER = Path.home() / ".cache/evalgate"
# llama.cpp keeps calling a callback for as long as the process lives.
_CALLBACKS: list[object] = []


def small_model(size: str = "135M") -> Path:
    """`size` is 135M or 360M."""
    model = FOLDER / f"smollm2-{size.lower()}-instruct-q4_k_m.gguf"
    if not model.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            full, quantized = Path(scratch, "f16.gguf"), Path(scratch, "q4.gguf")
            convert(size, full)
            quantize(full, quantized)
            quantized.replace(model)
    return model


def download(size: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(f"HuggingFaceTB/SmolLM2-{size}-Instruct", name))


def read_weights(size: str) -> dict[str, NDArray[np.float32]]:
    """numpy has no bfloat16, which is the upper half of a float32."""
    data = download(size, "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    weights = {}
    for name, tensor in json.loads(data[8:start]).items():
        if name != "__metadata__":
            first, last = tensor["data_offsets"]
            halves = np.frombuffer(data, "<u2", (last - first) // 2, start + first)
            weights[name] = (halves.astype(np.uint32) << 16).view(np.float32).reshape(tensor["shape"])
    return weights


def describe(writer: Any, size: str, config: dict[str, Any]) -> None:
    writer.add_name(f"SmolLM2 {size} Instruct")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    tokenizer = json.loads(download(size, "tokenizer.json").read_bytes())
    controls = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token in controls else 1 for token in tokens])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads(download(size, "tokenizer_config.json").read_bytes())["chat_template"])


def convert(size: str, path: Path) -> None:
    import gguf

    config = json.loads(download(size, "config.json").read_bytes())
    writer = gguf.GGUFWriter(path, "llama")
    describe(writer, size, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in read_weights(size).items():
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbouring pairs of a head, where transformers rotates its two halves.
            heads = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
            tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        stored = tensor.astype(np.float16) if tensor.ndim > 1 else tensor
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored)
    save(writer)


def save(writer: Any) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def quantize(source: Path, target: Path) -> None:
    import llama_cpp

    quiet = llama_cpp.llama_log_callback(lambda *_: None)
    _CALLBACKS.append(quiet)
    llama_cpp.llama_log_set(quiet, ctypes.c_void_p(0))
    parameters = llama_cpp.llama_model_quantize_default_params()
    parameters.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_K_M
    if llama_cpp.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(parameters)):
        raise SystemExit("llama.cpp could not quantize the model")


if __name__ == "__main__":
    print(small_model())
