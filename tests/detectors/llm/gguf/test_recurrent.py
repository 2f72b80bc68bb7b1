"""Models that cannot forget the end of a sequence: a tiny Mamba and a tiny LFM2, with random weights."""

import numpy as np
import pytest
from local_models import local_model
from small_model import save

pytestmark = pytest.mark.model

WIDTH = 32
TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁", "ab"]
# The last case merges with the prompt's "a", so it cannot start from the shared prefix.
TEXTS = [" one", " a second case", " three", "b joins the prompt"]
CHOICES = {"choices": {"yes": "y", "yet": "t", "no": "n"}, "min_mass": 0}
DETECTOR = {"template": "plain", "system": "A long instruction. " * 10, "prompt": "a{input}", "context": 1024}


def mamba(writer):
    writer.add_block_count(1)
    writer.add_head_count(0)
    writer.add_ssm_conv_kernel(4)
    writer.add_ssm_inner_size(2 * WIDTH)
    writer.add_ssm_state_size(16)
    writer.add_ssm_time_step_rank(2)
    inner = 2 * WIDTH
    shapes = {"attn_norm.weight": (WIDTH,), "ssm_in.weight": (2 * inner, WIDTH), "ssm_out.weight": (WIDTH, inner)}
    shapes |= {"ssm_conv1d.weight": (inner, 4), "ssm_conv1d.bias": (inner,), "ssm_x.weight": (34, inner)}
    shapes |= {"ssm_dt.weight": (inner, 2), "ssm_dt.bias": (inner,), "ssm_a": (inner, 16), "ssm_d": (inner,)}
    return {"output_norm.weight": (WIDTH,)} | {f"blk.0.{name}": shape for name, shape in shapes.items()}


def lfm2(writer):
    writer.add_block_count(2)
    writer.add_head_count(1)
    writer.add_head_count_kv([0, 1])
    writer.add_shortconv_l_cache(3)
    vector, square = (WIDTH,), (WIDTH, WIDTH)
    both = {"attn_norm": vector, "ffn_norm": vector, "ffn_gate": square, "ffn_up": square, "ffn_down": square}
    convolution = {"shortconv.conv": (WIDTH, 3), "shortconv.in_proj": (3 * WIDTH, WIDTH), "shortconv.out_proj": square}
    attention = {"attn_q_norm": vector, "attn_k_norm": vector}
    attention |= dict.fromkeys(("attn_q", "attn_k", "attn_v", "attn_output"), square)
    layers = enumerate([both | convolution, both | attention])
    return {"token_embd_norm.weight": vector} | {
        f"blk.{number}.{name}.weight": shape for number, shapes in layers for name, shape in shapes.items()
    }


@pytest.fixture(params=[mamba, lfm2])
def recurrent(request, tmp_path):
    pytest.importorskip("llama_cpp", reason="needs the gguf extra")
    import gguf

    writer = gguf.GGUFWriter(tmp_path / "tiny.gguf", request.param.__name__)
    writer.add_context_length(1024)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(TOKENS)
    writer.add_token_types([2, 3, 3, *[6] * 256, 1, 1])
    draw = np.random.default_rng(1)
    for name, shape in ({"token_embd.weight": (len(TOKENS), WIDTH)} | request.param(writer)).items():
        weights = draw.normal(1 if "norm" in name else 0, 0.2, shape).astype(np.float32)
        writer.add_tensor(name, -abs(weights) if name.endswith("ssm_a") else weights)
    save(writer)
    return tmp_path / "tiny.gguf"


def detector_of(path, keys):
    return local_model(path, **DETECTOR | keys)


@pytest.mark.parametrize("keys", [CHOICES, {"labels": ["leak"]}], ids=["choices", "labels"])
def test_the_prefix_is_evaluated_once_and_answers_are_those_of_a_fresh_start(recurrent, keys, monkeypatch):
    from evalgate.detectors.llm.gguf.llama_cpp import LlamaContext

    def never_restoring(text):
        with monkeypatch.context() as patch:
            patch.setattr(LlamaContext, "mark", lambda _: None)
            return detector_of(recurrent, keys)(text, None, None)

    fresh = {text: never_restoring(text) for text in TEXTS}
    detector, starts, extend = detector_of(recurrent, keys), [], LlamaContext.extend
    monkeypatch.setattr(LlamaContext, "extend", lambda self, *args: starts.append(self.length) or extend(self, *args))
    assert {text: detector(text, None, None) for text in TEXTS[:3] * 2} == {text: fresh[text] for text in TEXTS[:3]}
    assert starts.count(0) == 1
    assert {text: detector(text, None, None) for text in TEXTS[::-1]} == fresh
    # Each further branch of the choices starts from the end of the case, and not from the prefix.
    assert starts.count(len(detector.prefix)) == 9


def test_scores_are_the_same_in_any_order_on_any_workers_and_threads(box, recurrent):
    cases = [{"id": text, "input": text, "expected": "y"} for text in TEXTS]
    detector = {"gguf": str(recurrent)} | DETECTOR | CHOICES
    first = box.project(cases, detector=detector | {"threads": 1}).report()
    second = box.project(cases[::-1], detector=detector | {"threads": 2}).report(workers=2)
    assert first.verdict == "pass" and first.digest == second.digest


def test_a_model_that_babbles_in_bytes_still_gives_whole_replies(recurrent):
    labels = ["leak", "leaky", 'é"]}']
    detector = detector_of(recurrent, {"labels": labels, "max_tokens": 3500, "context": 4096})
    found = [each for character in "abcdefgh" for each in detector(f" case {character}", None, None).answer]
    assert found and {each.label for each in found} <= set(labels)
