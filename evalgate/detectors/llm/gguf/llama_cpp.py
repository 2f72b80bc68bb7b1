"""The one module that calls llama.cpp. Its low-level API is used because the high-level one hides failures."""

import ctypes
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import llama_cpp as lib
import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalgate.detectors.contract import CannotStart, CaseError
from evalgate.detectors.llm.gguf.kind import BATCH_TOKENS, DEFAULT_CONTEXT

Logits = NDArray[np.float32]

_TOKEN_DATA = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])
_ERROR_LEVEL = 4
_JOINING_BYTES = 32
# A hybrid model's attention layers can forget tokens, so only its other layers' state is copied.
_RECURRENT_PART = lib.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY
_errors: list[str] = []


def _log(level: int, text: bytes, _: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode(errors="replace").strip())


_LOG_CALLBACK = lib.llama_log_callback(_log)


def _cause() -> str:
    """Returns the first error that llama.cpp logged, without the name of its function, and forgets the rest."""
    if not _errors:
        return "llama.cpp gave no reason"
    first = _errors[0]
    _errors.clear()
    return first.partition(": ")[2] or first


@cache
def load_model(path: Path, name: str, gpu_layers: int) -> "Model":
    """Loads a model once, so that its variants share the weights."""
    lib.llama_log_set(_LOG_CALLBACK, ctypes.c_void_p(0))
    lib.llama_backend_init()
    if gpu_layers and not lib.llama_supports_gpu_offload():
        raise CannotStart(
            "'gpu_layers' is set, but this llama-cpp-python has no GPU support.",
            code="no-gpu-support",
            fix="Rebuild it, or remove the key.",
        )
    parameters = lib.llama_model_default_params()
    parameters.n_gpu_layers = gpu_layers
    handle = lib.llama_model_load_from_file(bytes(path), parameters)
    if not handle:
        raise CannotStart(
            f"{name} cannot be loaded: {_cause()}.", code="bad-model-file", fix="Check that it is a whole GGUF model."
        )
    return Model(handle)


class Model:
    """A loaded model and its vocabulary."""

    def __init__(self, handle: Any) -> None:
        self.handle = handle
        self.vocabulary = lib.llama_model_get_vocab(handle)
        self.size: int = lib.llama_vocab_n_tokens(self.vocabulary)
        self.first_token: int = lib.llama_vocab_bos(self.vocabulary)
        self.last_token: int = lib.llama_vocab_eos(self.vocabulary)
        self.wants_first_token: bool = lib.llama_vocab_get_add_bos(self.vocabulary)
        self.is_recurrent: bool = lib.llama_model_is_recurrent(handle) or lib.llama_model_is_hybrid(handle)

    def chat_template(self) -> str | None:
        """Returns the Jinja template in the model's file, if it has one."""
        template = lib.llama_model_chat_template(self.handle, None)
        return template.decode() if template else None

    def tokenize(self, text: str, *, control: bool = False) -> list[int]:
        """Returns a text's tokens. Only with `control` can the text spell a control token."""
        data = text.encode()
        tokens = (lib.llama_token * (len(data) + 8))()
        count = lib.llama_tokenize(self.vocabulary, data, len(data), tokens, len(tokens), False, control)
        if count < 0:
            raise CaseError("the text cannot be tokenized")
        return list(tokens[:count])

    def tokens_after(self, before: bytes, text: bytes) -> list[int]:
        """Returns the text's tokens where it goes on from `before`, or none if one token would span the two."""
        tokens = self.tokenize((before[-_JOINING_BYTES:] + text).decode(errors="replace")) if text else []
        spelt = b""
        for at in reversed(range(len(tokens))):
            spelt = self.piece(tokens[at]) + spelt
            if spelt == text:
                return tokens[at:]
        return []

    def piece(self, token: int) -> bytes:
        """Returns the bytes that a token stands for."""
        buffer = ctypes.create_string_buffer(1024)
        length = lib.llama_token_to_piece(self.vocabulary, token, buffer, len(buffer), 0, True) if token >= 0 else 0
        return buffer.raw[: max(0, length)]

    def is_control(self, token: int) -> bool:
        """Says whether a token is a control token, and not text."""
        kinds = lib.LLAMA_TOKEN_ATTR_CONTROL | lib.LLAMA_TOKEN_ATTR_UNKNOWN
        return bool(lib.llama_vocab_get_attr(self.vocabulary, token) & kinds)

    def strips_space_after(self, token: int) -> bool:
        """Says whether the tokenizer drops the white space after a token."""
        return bool(lib.llama_vocab_get_attr(self.vocabulary, token) & lib.LLAMA_TOKEN_ATTR_RSTRIP)


class LlamaContext:
    """A sequence of tokens under evaluation."""

    def __init__(self, model: Model, size: int | None, threads: int) -> None:
        self.model = model
        self.size: int = size or min(DEFAULT_CONTEXT, lib.llama_model_n_ctx_train(model.handle))
        parameters = lib.llama_context_default_params()
        parameters.n_ctx = self.size
        parameters.n_batch = parameters.n_ubatch = BATCH_TOKENS
        parameters.n_threads = parameters.n_threads_batch = threads
        parameters.flash_attn_type = lib.LLAMA_FLASH_ATTN_TYPE_DISABLED
        self.handle = lib.llama_init_from_model(model.handle, parameters)
        if not self.handle or not lib.llama_model_has_decoder(model.handle) or not lib.llama_get_memory(self.handle):
            raise CannotStart(
                f"the model cannot generate text in a context of {self.size} tokens: {_cause()}.", code="bad-model-file"
            )
        self.memory = lib.llama_get_memory(self.handle)
        self.batch = lib.llama_batch_init(BATCH_TOKENS, 0, 1)
        self.length = 0
        self.marks: dict[int, ctypes.Array[ctypes.c_uint8]] = {}

    def adapt(self, path: Path, name: str) -> None:
        """Applies a LoRA adapter."""
        adapter = lib.llama_adapter_lora_init(self.model.handle, bytes(path))
        adapters = (lib.llama_adapter_lora_p_ctypes * 1)()
        if adapter:
            adapters[0] = ctypes.cast(adapter, lib.llama_adapter_lora_p_ctypes)
        if not adapter or lib.llama_set_adapters_lora(self.handle, adapters, 1, (ctypes.c_float * 1)(1)):
            raise CannotStart(
                f"{name} cannot be applied: {_cause()}.",
                code="bad-model-file",
                fix="Use a LoRA adapter made for this model.",
            )

    def clear(self) -> None:
        """Forgets all tokens."""
        lib.llama_memory_clear(self.memory, True)
        self.length, self.marks = 0, {}

    def mark(self) -> None:
        """Lets `rewind` come back here. A recurrent model cannot forget tokens, so its state is copied."""
        if self.model.is_recurrent and self.length:
            state = (ctypes.c_uint8 * lib.llama_state_seq_get_size_ext(self.handle, 0, _RECURRENT_PART))()
            if lib.llama_state_seq_get_data_ext(self.handle, state, len(state), 0, _RECURRENT_PART):
                self.marks[self.length] = state

    def rewind(self, length: int) -> bool:
        """Forgets the tokens after the first `length`. Returns False where the model cannot go back there."""
        if length > self.length:
            return False
        if length < self.length:
            state = self.marks.get(length)
            if state and not lib.llama_state_seq_set_data_ext(self.handle, state, len(state), 0, _RECURRENT_PART):
                self.clear()
                return False
            if not lib.llama_memory_seq_rm(self.memory, 0, length, -1):
                return False
        self.length, self.marks = length, {at: state for at, state in self.marks.items() if at <= length}
        return True

    def extend(self, tokens: Sequence[int], outputs: int) -> list[Logits]:
        """Evaluates more tokens, and gives the logits after each of the last `outputs`."""
        logits, batch = [], self.batch
        for start in range(0, len(tokens), BATCH_TOKENS):
            part = tokens[start : start + BATCH_TOKENS]
            first_output = max(0, len(tokens) - outputs - start)
            batch.n_tokens = len(part)
            for at, token in enumerate(part):
                batch.token[at], batch.pos[at], batch.logits[at] = token, self.length + at, at >= first_output
                batch.n_seq_id[at], batch.seq_id[at][0] = 1, 0
            if lib.llama_decode(self.handle, batch):
                raise CaseError("the model failed", _cause())
            self.length += len(part)
            for at in range(first_output, len(part)):
                row = np.ctypeslib.as_array(lib.llama_get_logits_ith(self.handle, at), (self.model.size,))
                if not np.isfinite(row.max()):
                    raise CaseError("the model gave NaN scores")
                logits.append(row.copy())
        return logits


class Grammar:
    """Holds a reply to a GBNF grammar, token by token."""

    def __init__(self, model: Model, rules: str) -> None:
        self.handle = lib.llama_sampler_init_grammar(model.vocabulary, rules.encode(), b"root")
        if not self.handle:
            raise CannotStart(f"no grammar can be made of 'labels': {_cause()}.", code="bad-prompt")

    def reset(self) -> None:
        """Starts a new reply."""
        lib.llama_sampler_reset(self.handle)

    def take_likeliest(self, logits: Logits) -> int:
        """Accepts and returns the likeliest token that the grammar allows. Checking one is far cheaper than all."""
        if self.take(best := int(logits.argmax())):
            return best
        for tokens in (np.flatnonzero(logits > logits[best] - 12), np.arange(len(logits))):
            if (token := self._take_best_of(tokens, logits[tokens])) is not None:
                return token
        raise CaseError("the model has no token that fits the grammar")

    def take(self, token: int) -> bool:
        """Accepts a token, or returns False if the grammar does not allow it."""
        return self._take_best_of(token, 0) is not None

    def _take_best_of(self, tokens: ArrayLike, logits: ArrayLike) -> int | None:
        data = np.zeros(np.size(tokens), _TOKEN_DATA)
        data["id"], data["logit"] = tokens, logits
        offered = lib.llama_token_data_array(data.ctypes.data_as(lib.llama_token_data_p), len(data), -1, False)
        lib.llama_sampler_apply(self.handle, ctypes.byref(offered))
        if not np.isfinite(data["logit"].max()):
            return None
        token = int(data["id"][data["logit"].argmax()])
        lib.llama_sampler_accept(self.handle, token)
        return token
