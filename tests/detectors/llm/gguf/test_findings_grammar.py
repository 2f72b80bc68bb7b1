"""What the grammar of generated findings leaves no choice in."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgate.detectors.llm.gguf.findings_grammar import OPENING, FindingsGrammar

AWKWARD = st.lists(st.sampled_from(['"', "\\", "]}", "é", '"message": "', "message", " ", "a"]), max_size=4).map(
    "".join
)


@pytest.mark.parametrize(
    ("reply", "forced", "ends"),
    [
        (b" ", b"[", False),
        (b" [", b"", False),
        (b" []", b"}", True),
        (b"[]}", b"", True),
        (b" [{", b'"label": "gdpr-', False),
        (b'[{"label":"gdpr-5', b'","message":"', False),
        (b'[{"label":"gdpr-5","message":"a \\"', b"", False),
        (b'[{"label":"gdpr-5","message":"a"', b"}", False),
        (b'[{"label":"gdpr-5","message":"a"},', b'{"label":"gdpr-', False),
        (b"[" + b",".join([b'{"label":"gdpr-5","message":"a"}'] * 3), b"]}", True),
    ],
)
def test_forced_text(reply, forced, ends):
    assert FindingsGrammar(["gdpr-5", "gdpr-32"]).forced(reply) == (forced, ends)


@pytest.mark.slow
@given(st.data(), st.lists(AWKWARD, min_size=1, max_size=3), st.sampled_from([(",", ":"), (", ", ": ")]))
def test_forced_text_never_departs_from_a_valid_reply_and_ends_only_with_it(data, labels, separators):
    grammar = FindingsGrammar(labels)
    pairs = data.draw(st.lists(st.tuples(st.sampled_from(labels), AWKWARD), max_size=grammar.most_findings))
    findings = [{"label": label, "message": message} for label, message in pairs]
    whole = json.dumps({"findings": findings}, separators=separators, ensure_ascii=False).removeprefix(OPENING).encode()
    for cut in range(1, len(whole) + 1):
        text, ends = grammar.forced(whole[:cut])
        assert whole[cut:].startswith(text) and ends == (whole[cut:] == text)
