"""Generated findings, on a real model: SmolLM2-135M-Instruct, as Q4_K_M."""

import pytest
from harness import errors_of, tp_fp_fn
from local_models import local_model, saved

from evalgate.detectors.contract import CaseError

pytestmark = pytest.mark.model

LEAK = {"input": "key = 'abc'", "answer": [{"label": "leak", "message": "A key."}]}
CLEAN = {"input": "print(1)", "answer": []}


def finder(model, *examples):
    return {"gguf": str(model), "context": 512, "labels": ["leak", "leak-of-a-token"], "examples": examples * 3}


def test_labels_are_generated_under_a_grammar(box, model):
    labels = ['say "é"\\', "leak"]
    examples = [{"input": "key = 'abc'", "answer": [{"label": labels[0], "message": "A key."}]}] * 2
    detector = {"gguf": str(model), "context": 512, "labels": labels, "examples": examples}
    cases = [{"id": "c", "input": "key = 'abc'", "expected": labels[:1]}]
    assert tp_fp_fn(box.project(cases, detector=detector).report()) == (1, 0, 0)
    assert "cut off by max_tokens" in errors_of(box.project(detector=detector | {"max_tokens": 3}).report())["c"]


def test_findings_are_the_same_in_any_order_on_any_workers_and_threads(box, model):
    # These examples leave the model undecided, so the least difference would show.
    texts = ["key = 'abc'", "token = 'xyz'", "key = 'a much longer one, with words'", "print(2)", "x = 3", "key = 'q'"]
    cases, detector = [{"id": text, "input": text, "expected": []} for text in texts], finder(model, CLEAN, LEAK)
    first = box.project(cases, detector=detector | {"threads": 1}).report(output="out")
    second = box.project(cases[::-1], detector=detector | {"threads": 2}).report(workers=2, output="again")
    replies = [record["trace"][0]["reply"] for record in saved(box)]
    assert replies == [record["trace"][0]["reply"] for record in saved(box, "again")][::-1]
    assert first.digest == second.digest and first.counts.findings.fp and not errors_of(first)


@pytest.mark.parametrize(
    ("example", "reply", "most_batches"),
    [(CLEAN, '{"findings": []}', 1), (LEAK, '{"findings": [{"label": "leak", "message": "A key."}]}', 11)],
    ids=["empty", "one finding"],
)
def test_forced_tokens_share_a_batch_and_count_against_max_tokens(model, monkeypatch, example, reply, most_batches):
    from evalgate.detectors.llm.gguf.llama_cpp import LlamaContext

    def ask(**keys):
        return local_model(**finder(model, example), **keys)(example["input"], None, None).exchange

    batches, extend = [], LlamaContext.extend
    monkeypatch.setattr(LlamaContext, "extend", lambda self, *args: batches.append(self.model) or extend(self, *args))
    exchange = ask()
    # The first batch is the shared prefix.
    assert exchange.reply == reply and len(batches) - 1 <= most_batches
    assert exchange.reply_tokens == len(batches[0].tokenize(reply))
    assert ask(max_tokens=exchange.reply_tokens) == exchange
    with pytest.raises(CaseError, match="cut off by max_tokens"):
        ask(max_tokens=exchange.reply_tokens - 1)


@pytest.mark.parametrize(
    ("keys", "start"),
    [
        ({"prompt": "Code: {input}\nJSON:"}, ' {"findings":'),
        ({"prompt": "Code: {input}\n"}, '{"findings":'),
        ({"prompt": "{input} =>", "examples": [{"input": "x", "answer": []}] * 3}, '{"findings": []}'),
        ({"prompt": "{input} =>", "examples": [{"input": "x", "answer": ' {"findings":[]}'}] * 3}, ' {"findings":[]}'),
    ],
)
def test_a_plain_prompts_reply_is_spaced_as_its_examples_are(model, keys, start):
    detector = local_model(model, context=256, template="plain", labels=["leak"], **keys)
    assert detector("x", None, None).exchange.reply.startswith(start)
