"""Which of a server's replies are answers, and what they score."""

import json

import pytest
from harness import errors_of, tp_fp_fn
from served import YES_NO, completion, step, yes

from evalgate.detectors.llm.openai.logprobs import masses, steps_of

pytestmark = pytest.mark.slow

LEAK = json.dumps({"findings": [{"label": "leak", "message": "It holds </think>."}]})
NO = step(("no", 0.9), ("yes", 0.1))


def spelt(*tokens):
    return [step((token, 0.9)) for token in tokens]


def assert_errors(server, expected, good, **keys):
    replies = {name: [reply] for name, (reply, _) in expected.items()} | {name: [reply] for name, reply in good.items()}
    report = server.run(replies, **keys)
    errors = errors_of(report)
    assert set(errors) == set(expected) and tp_fp_fn(report)[0] == len(good)
    assert {name: errors[name] for name, (_, cause) in expected.items() if cause not in errors[name]} == {}


def test_only_a_whole_valid_reply_gives_findings(server):
    bad = {
        "cut": (completion(LEAK, ending="length"), "Raise 'max_tokens'"),
        "prose": (completion("All clear"), "not a list of findings"),
        "new label": (completion(LEAK.replace("leak", "other")), "not among 'labels'"),
        "null": (completion(None), "is empty"),
        "refused": (completion(None, message={"refusal": "Not this."}), "refused to answer"),
        "in thought": (completion("", message={"reasoning_content": LEAK}), "still thinking"),
        "no choices": ((200, {"choices": []}), "not a completion"),
        "a number": (completion(7), "not a completion"),
        "gave up": (completion('{"findings": [], "error": "too long"}'), "reports an error"),
        "twice": (completion(LEAK[:-1] + ', "findings": []}'), "a key is repeated"),
        "gateway": (completion('{"findings": []}', error={"message": "upstream"}), "server reports an error"),
    }
    good = {
        "plain": completion(LEAK),
        "no error": completion(LEAK[:-1] + ', "error": null}', error=None),
        "after thought": completion(LEAK, message={"reasoning": "Hm."}),
        "after a block": completion(f"<think>Hm.</think>\n{LEAK}"),
        "in parts": completion([{"type": "thinking"}, {"type": "text", "text": LEAK}]),
    }
    assert_errors(server, bad, good, labels=["leak"])


def test_an_empty_refused_or_thinking_reply_is_no_choice(server):
    hidden = {"completion_tokens_details": {"reasoning_tokens": 5}}
    bad = {
        "empty": (completion("", NO), "is empty"),
        "null": (completion(None, NO), "is empty"),
        "refusal": (completion("no", NO, message={"refusal": "I decline."}), "refused to answer"),
        "in words": (completion("I can't", step(("I", 0.8), ("no", 0.2)), ending="length"), "refused to answer"),
        "not able": (completion("Not able to", step(("Not", 0.99)), ending="length"), "refused to answer"),
        "other words": (completion("Nothing", step(("No", 0.995)), step(("thing", 1))), "none of the choices"),
        "filtered": (completion("no", NO, ending="content_filter"), "content filter"),
        "case filtered": ((400, {"error": {"code": "content_filter"}}), "content filter"),
        "llama-server": (completion("", NO, ending="length", message={"reasoning_content": "no"}), "still thinking"),
        "ollama": (completion("", NO, ending="length", message={"reasoning": "no"}), "still thinking"),
        "inline": (completion("<think>\nno", NO, ending="length"), "still thinking"),
        "hidden": (completion("", ending="length", usage=hidden), "request: {max_tokens: 4096}"),
        "of thought": (completion("yes", NO, message={"reasoning": "no, wait"}), "not those of the answer"),
        "all thought": (completion("no", NO, *spelt(", or"), message={"reasoning": "no, or yes"}), "not those of"),
        "polite": (completion("Unfortunately, I", step(("Unf", 0.9), ("No", 0.002)), ending="length"), "refused"),
        "no alternatives": (completion("yes", step(("yes", 0.51))), "no logprobs"),
        "no scores": (completion("yes"), "no logprobs"),
        "over one": (completion("no", step(("no", 7))), "not a completion"),
    }
    answer = step(("yes", 0.9), ("no", 0.1))
    good = {
        "plain": yes(),
        "scored after thought": completion("yes", answer, message={"reasoning_content": "no? yes"}),
        "all scored": completion("yes", NO, *spelt("?", "</think>", "\n"), answer, message={"reasoning": "no?"}),
        "block scored": completion("<think>no</think>yes", *spelt("<think>"), NO, *spelt("</think>"), answer),
    }
    assert_errors(server, bad, good, threshold=0.8)


def test_a_floor_on_mass_needs_logprobs(server):
    assert_errors(server, {"bare": (completion("yes"), "held to 'min_mass'")}, {"scored": yes()}, min_mass=0.5)


def test_an_answer_that_the_model_did_not_give_is_a_caveat_until_min_mass_is_chosen(server):
    other = {"a": [completion("Hmm, let", step(("Hmm", 0.9), ("no", 0.002)), ending="length")]}
    assert ["none of the choices" in said for said in server.run(other).caveats] == [True]
    assert server.run(other, min_mass=0.0015).caveats == server.run({"a": [yes()]}).caveats == []


def test_a_score_is_a_share_of_the_choices(server):
    steps = step(("art", 0.6), ("none", 0.2), ("Hello", 0.2)), step(("5", 0.75), ("32", 0.25))
    choices = {"art5": "5", "art32": "32", "none": False}
    report = server.run({"a": [completion("art5", *steps)]}, choices=choices, threshold=0.9)
    assert "5 (score 0.5625), 32 (score 0.1875)" in report.cases[0].got


SECURE = ["insecure", "secure"]


@pytest.mark.parametrize(
    ("choices", "reply", "steps", "expected"),
    [
        (YES_NO, "yes", [[("yes", 0.4), ("no", 0.3), ("no", 0.3)]], [0.4, 0.6]),
        (YES_NO, "yes", [[("yes", 0.4), ("yes", 0.2), ("▁Yes", 0.1), ("Not", 0.3)]], [0.7, 0]),
        (YES_NO, "No, it", [[("No", 0.8), ("Yes", 0.2)], [(",", 0.5), ("body", 0.25)], [(" it", 0.1)]], [0.2, 0.6]),
        (YES_NO, "**No**", [[("**", 0.5), ("no", 0.1)], [("No", 0.8), ("Yes", 0.2)], [("**", 1)]], [0.1, 0.5]),
        (SECURE, "I think", [[("I", 0.9), ("In", 0.1)], [(" think", 1)]], [0, 0]),
        (SECURE, "I", [[("I", 0.9)]], [0, 0]),
        (SECURE, "In this", [[("In", 0.9)], [(" this", 0.9), ("secure", 0.1)]], [0.09, 0]),
        (SECURE, "secure", [[("secure", 0.4), ("I", 0.4), ("in", 0.2)]], [0.2, 0.4]),
        (["no", "no issue"], "no issue", [[("no", 0.8)], [(" issue", 0.75), ("", 0.25)]], [0.2, 0.6]),
        (["R3", "R32"], "R3", [[("R", 1)], [("3", 1)], [("", 0.7), ("2", 0.2), ("9", 0.1)]], [0.7, 0.2]),
        (["a", "A"], "A", [[("A", 0.7), ("a", 0.3)]], [0.3, 0.7]),
        (["是", "否"], "是的", [[("是", 0.7), ("否", 0.3)], [("的", 1)]], [0.7, 0.3]),
    ],
)
def test_a_mass_is_credited_only_for_the_choice_itself(choices, reply, steps, expected):
    read = steps_of({"content": [step(*tokens) for tokens in steps]})
    assert list(masses(choices, read, reply, 0.001).values()) == pytest.approx(expected)


def counted(tokens, **more):
    return yes(usage={"prompt_tokens": tokens, "completion_tokens": 2}, **more)


def test_a_prompt_that_the_reply_shows_to_be_shortened_is_an_error(server):
    replies = {"whole": [counted(9)], "said": [yes(truncated=True)], "word " * 900: [counted(256)]}
    assert ["shortened the prompt" in error for error in errors_of(server.run(replies)).values()] == [True, True]
    assert "fills the context of 256" in errors_of(server.run({"a": [counted(255)]}, context=256))["a"]


@pytest.mark.parametrize("is_named", [True, False], ids=["ollama with no other pages", "a gateway and context"])
def test_dropped_examples_and_a_cut_to_half_are_found_by_asking_again(server, is_named):
    def with_200_tokens(asked):
        sizes = [len(message["content"]) // 4 + 4 for message in asked.fields["messages"]]
        while sum(sizes) > 200 and len(sizes) > 1:
            del sizes[0]
        return counted(sum(sizes) if sum(sizes) <= 200 else 102, system_fingerprint="fp_ollama" if is_named else "")

    keys = {"examples": [{"input": "x" * 240, "answer": "no"}] * 2} | ({} if is_named else {"context": 200})
    report = server.project(with_200_tokens, ["a", "b" * 180, "c" * 260, "d" * 900], **keys).report()
    assert {name[0] for name, error in errors_of(report).items() if "shortened" in error} == {"c", "d"}
    assert tp_fp_fn(report)[0] == 2
