"""What is sent to a server, how often, and what is kept of it."""

import json
import re
import threading
import time
from email.utils import formatdate

import pytest
import yaml
from harness import errors_of, raised, tp_fp_fn
from served import completion, free_port, step, yes

from evalgate.detectors.llm.openai.http import retry_after

pytestmark = pytest.mark.slow

KEY = "placeholder/for-a+key"
OPENAI_FIELDS = {"messages", "temperature", "seed", "max_tokens", "logprobs", "top_logprobs"}


def saved_bytes(box):
    return b"".join(path.read_bytes() for path in box.folder.rglob("*") if path.is_file())


def test_passing_faults_are_retried_and_others_are_not(server):
    soon = {"Retry-After": "0.01"}
    replies = {str(status): [(status, {}, soon), yes()] for status in (408, 409, 429, 500, 502, 503, 529, 400, 404)}
    replies |= {"dropped": [None, yes()], "busy": [(503, {}, soon)], "moved": [(307, {}, {"Location": "/v2"}), yes()]}
    errors = errors_of(server.run(replies, retries=2))
    assert set(errors) == {"400", "404", "busy", "moved"} and "Redirects are not followed" in errors["moved"]
    cases = [asked.case for asked in server.asked]
    assert (cases.count("busy"), cases.count("400"), cases.count("moved")) == (3, 1, 1)


def test_retry_after_is_a_number_or_a_date():
    assert [retry_after(text) for text in ("2", "0.5", "-1", "nan", "soon", "")] == [2, 0.5, 0, None, None, None]
    assert 3000 < retry_after(formatdate(time.time() + 3600, usegmt=True)) <= 3600
    assert retry_after(formatdate(0, usegmt=True)) == 0


def test_one_connection_serves_all_cases_with_only_openais_fields(server):
    assert server.project(lambda _: yes(), "abcde").report().passed
    assert len(server.asked) == 5 and len({asked.port for asked in server.asked}) == 1
    assert set(server.asked[-1].fields) == OPENAI_FIELDS


def test_requests_are_concurrent(server):
    together = threading.Barrier(3, timeout=30)
    assert server.project(lambda _: (together.wait(), yes())[1], "abc", concurrency=3).report(workers=None).passed


@pytest.mark.parametrize(("status", "requests"), [(401, 1), (403, 2)])
def test_a_wrong_key_ends_the_run_at_once(server, monkeypatch, status, requests):
    monkeypatch.setenv("TEST_KEY", KEY)
    message = server.project(lambda _: (status, {"error": f"bad key {KEY}"}), "abc", api_key_env="TEST_KEY").refusal()
    assert f"answered {status}" in message and "Check TEST_KEY" in message and KEY not in message
    assert [asked.headers["Authorization"] for asked in server.asked] == [f"Bearer {KEY}"] * requests


def test_no_server_or_no_key_gives_no_verdict(server):
    error = raised(server.project(None, openai=f"http://127.0.0.1:{free_port()}/v1").report)
    assert error.code == "server-unreachable" and "cannot be reached" in str(error)
    assert "UNSET_KEY holds no API key" in server.project(None, api_key_env="UNSET_KEY").refusal()
    assert "UNSET_KEY holds no value" in server.project(None, headers={"api-key": "${UNSET_KEY}"}).refusal()
    assert "'headers' uses ${UNSET}" in server.project(None, headers={"X-Team": "${UNSET}"}).refusal()


def test_a_server_that_goes_away_ends_the_run(server):
    def last_words(_):
        server.http.shutdown()
        server.http.socket.close()
        return *yes(), {"Connection": "close"}

    assert "can no longer be reached" in server.project(last_words, "abc", retries=1).refusal()


def test_a_proxy_is_used(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1").replace("//", "//me:pw@"))
    monkeypatch.setenv("no_proxy", "")
    url = f"http://127.0.0.1:{free_port()}/v1"
    assert server.project(lambda _: yes(), openai=url).report().passed
    path, headers, *_ = server.asked[0]
    assert (path, headers["Proxy-Authorization"]) == (f"{url}/chat/completions", "Basic bWU6cHc=")


def test_fields_headers_and_query_are_sent_and_variables_are_never_saved(box, server, monkeypatch):
    def echo(asked):
        quoted = f"{asked.path} {asked.headers['api-key']}"
        finding = json.dumps({"findings": [{"label": "leak", "message": quoted}]})
        # An error is cut short, and this one in the middle of the key.
        return completion(finding) if asked.case == "a" else (400, "." * 280 + asked.headers["api-key"])

    monkeypatch.setenv("TEST_KEY", KEY)
    keys = {"openai": server.url + "/?api-version=1&key=${TEST_KEY}", "labels": ["leak"]}
    keys |= {"headers": {"api-key": "${TEST_KEY}", "X-Try": 1}, "request": {"seed": None, "top_p": 0.5}}
    report = server.project(echo, "ab", **keys).report(cache=True)
    path, headers, fields, _ = server.asked[0]
    assert path == "/v1/chat/completions?api-version=1&key=placeholder%2Ffor-a%2Bkey"
    assert (headers["api-key"], headers["X-Try"], fields["top_p"], "seed" in fields) == (KEY, "1", 0.5, False)
    assert tp_fp_fn(report)[0] == 1 and b"${TEST_KEY}" in saved_bytes(box) and b"placeholder" not in saved_bytes(box)


@pytest.mark.parametrize("value", ["insecure", "logprobs"])
def test_a_variable_that_is_spelt_like_a_part_of_the_reply_changes_no_answer(server, monkeypatch, value):
    monkeypatch.setenv("TEST_TEAM", value)
    reply = completion("insecure", step(("insecure", 0.9), ("fine", 0.1)))
    keys = {"choices": {"insecure": True, "fine": False}, "headers": {"X-Team": "${TEST_TEAM}"}, "threshold": 0.8}
    assert tp_fp_fn(server.run({"a": [reply]}, **keys)) == (1, 0, 0)


def test_a_second_request_for_a_case_has_its_time_limit(server):
    over = threading.Event()

    def stalls_when_known(asked):
        return None if "cache_prompt" in asked.fields and over.wait(20) else yes(timings={})

    report = server.project(stalls_when_known, "a", {"case_timeout": 1}).report()
    over.set()
    assert "its 'case_timeout'" in errors_of(report)["a"]


def test_a_new_key_keeps_the_cache_and_another_header_does_not(server, monkeypatch):
    project = server.project(lambda _: yes(), headers={"api-key": "${TEST_KEY}", "X-Model": "${TEST_MODEL}"})
    for key, model, requests in (("first-key", "m1", 1), ("second-key", "m1", 1), ("second-key", "m2", 2)):
        monkeypatch.setenv("TEST_KEY", key)
        monkeypatch.setenv("TEST_MODEL", model)
        assert project.report(cache=True).passed and len(server.asked) == requests


def test_a_variant_adds_to_the_fields_and_headers(box, server):
    server.answer = lambda _: yes()
    detector = {"openai": server.url, "labels": ["a"], "request": {"top_p": 1}, "headers": {"A": "1"}, "by": "size"}
    detector["variants"] = {"big": {"request": {"seed": 7}, "headers": {"B": "2"}}}
    box.project([{"input": "a", "expected": True, "tags": {"size": "big"}}], detector=detector).report()
    _, headers, fields, _ = server.asked[0]
    assert (headers["A"], headers["B"], fields["top_p"], fields["seed"]) == ("1", "2", 1, 7)


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        ({"headers": {"Authorization": "Bearer hunter2"}}, "put 'Authorization' in a variable"),
        ({"headers": {"x-goog-api-key": "hunter2"}}, "in a variable"),
        ({"openai": "http://127.0.0.1:1/v1?v=1&key=hunter2"}, "put 'key' in a variable"),
        ({"headers": {"X-RapidAPI-Key": "hunter2"}}, "in a variable"),
        ({"request": {"api_key": "hunter2"}}, "by 'api_key_env' or 'headers'"),
        ({"openai": "${BASE}/v1"}, "only the URL's query"),
        ({"openai": "http://127.0.0.1:1/v1/chat/completions"}, "base URL"),
        ({"headers": {"X-A": "${A:-b}"}}, "with no default"),
        ({"headers": {"X A": "b"}}, "cannot set"),
        ({"headers": {"X-A": "b\nc"}}, "one line"),
        ({"request": {"messages": []}}, "would replace the case"),
        ({"request": {"stream": True}}, "cannot be read"),
        ({"request": {"n": 2}}, "one reply"),
    ],
)
def test_what_cannot_be_sent_or_saved_is_refused(server, keys, fix):
    message = server.project(None, **keys).refusal()
    assert message.startswith("gates.yaml:") and fix in message and "hunter2" not in message


@pytest.mark.parametrize(
    ("reply", "added"),
    [
        ((*yes(), {"Server": "llama.cpp"}), {"cache_prompt": False}),
        (yes(timings={}), {"cache_prompt": False, "chat_template_kwargs": {"enable_thinking": False}}),
        (yes(system_fingerprint="b9222-3c585b3"), {"cache_prompt": False}),
        (yes(system_fingerprint="fp_ollama"), {"reasoning_effort": "none"}),
        (
            (200, {"choices": [yes()[1]["choices"][0] | {"stop_reason": None}]}),
            {"chat_template_kwargs": {"enable_thinking": False}},
        ),
    ],
)
def test_a_known_server_gets_its_own_fields_for_every_case(server, reply, added):
    assert server.project(lambda _: reply, "ab").report().passed
    assert [asked.case for asked in server.asked if added.items() <= asked.fields.items()] == ["a", "b"]


def reasoning_model(asked):
    complaints = {
        "max_tokens": "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
        "logprobs": "Unsupported parameter: 'logprobs' is not supported with this model.",
        "top_logprobs": "'logprobs' must be true with 'top_logprobs'.",
    }
    for name, message in complaints.items():
        if name in asked.fields:
            return 400, {"error": {"message": message, "param": name}}
    return completion("Yes.")


@pytest.mark.parametrize("redact", [False, True])
def test_refused_fields_are_left_out_and_the_report_says_so_even_from_the_cache(server, redact):
    project = server.project(reasoning_model, "abc", {"redact": redact})
    for report in (project.report(cache=True), project.report(cache=True)):
        said = " ".join(report.caveats)
        assert tp_fp_fn(report) == (3, 0, 0) and "refused 'temperature'" in said and "refused 'logprobs'" in said
    assert len(server.asked) == 3 + 3 and server.asked[-1].fields["max_completion_tokens"] == 5


def test_the_users_own_fields_need_no_caveat_and_are_never_left_out(server):
    request = {"temperature": None, "logprobs": None, "max_completion_tokens": 900}
    report = server.project(reasoning_model, request=request).report()
    assert (tp_fp_fn(report), report.caveats, len(server.asked)) == ((1, 0, 0), [], 1)
    report = server.project(reasoning_model, request=request | {"temperature": 0}).report()
    assert "'temperature" in errors_of(report)["a"]


def test_fewer_alternatives_are_asked_for_where_twenty_are_too_many(server):
    def at_most_five(asked):
        detail = [{"loc": ["body", "top_logprobs"], "msg": "must be at most 5", "input": asked.fields}]
        return (422, {"detail": detail}) if asked.fields["top_logprobs"] > 5 else yes()

    report = server.project(at_most_five, threshold=0.5).report()
    assert tp_fp_fn(report) == (1, 0, 0) and ["rest on 5 tokens" in said for said in report.caveats] == [True]


def test_a_complaint_about_one_case_changes_nothing_for_the_next(server):
    report = server.run({"a": [(400, {"error": "cannot read 'the temperature'"})], "b": [yes()]})
    assert (list(errors_of(report)), report.caveats, server.asked[-1].fields["temperature"]) == (["a"], [], 0)


def test_a_plain_prompt_asks_for_five_logprobs_and_ollama_cannot_do_it(server):
    logprobs = {"tokens": [" yes"], "token_logprobs": [-0.1], "top_logprobs": [{" yes": -0.1, " no": -3}]}
    body = {"choices": [{"text": " yes", "finish_reason": "length", "logprobs": logprobs}]}
    assert tp_fp_fn(server.project(lambda _: (200, body), template="plain", threshold=0.9).report()) == (1, 0, 0)
    assert (server.asked[0].path, server.asked[0].fields["logprobs"]) == ("/v1/completions", 5)
    from_ollama = body | {"system_fingerprint": "fp_ollama"}
    assert "Ollama cannot do" in server.project(lambda _: (200, from_ollama), template="plain").refusal()


@pytest.mark.parametrize(
    "refusal",
    [
        (403, {"error": {"message": "You are not allowed to request logprobs from this model", "param": None}}),
        (400, [{"error": {"code": 400, "message": "Logprobs is not enabled for models/gemini-2.5-flash"}}]),
    ],
)
def test_logprobs_that_a_model_may_not_give_are_left_out(server, refusal):
    report = server.project(lambda asked: refusal if "logprobs" in asked.fields else completion("yes"), "ab").report()
    assert tp_fp_fn(report) == (2, 0, 0) and ["refused 'logprobs'" in said for said in report.caveats] == [True]


@pytest.mark.parametrize("inputs", [("bad seed", "fine"), ("fine", "bad seed")])
def test_a_403_for_one_input_is_an_error_of_that_case(server, inputs):
    flagged = 403, {"error": {"message": "Your input was flagged", "metadata": {"flagged_input": "bad seed"}}}
    report = server.project(lambda asked: flagged if asked.case == "bad seed" else yes(), inputs).report()
    assert (list(errors_of(report)), tp_fp_fn(report)[0], len(server.asked)) == (["bad seed"], 1, 3)


def test_a_403_for_the_users_own_field_is_not_blamed_on_the_key(server):
    def answer(asked):
        return (403, {"error": "no logprobs"}) if "logprobs" in asked.fields else completion("yes")

    assert "no logprobs" in errors_of(server.project(answer, request={"logprobs": True}).report())["a"]


def test_a_key_that_is_revoked_during_the_run_ends_it(server):
    project = server.project(lambda _: yes() if len(server.asked) == 1 else (403, {"error": "revoked"}), "abcdef")
    assert (raised(project.report).code, len(server.asked)) == ("server-denied-access", 3)


@pytest.mark.parametrize(
    ("keys", "needs"), [({}, 900), ({"labels": ["x"]}, 3000), ({"request": {"max_completion_tokens": 4096}}, 5000)]
)
def test_the_advice_for_a_model_that_could_not_finish_works(server, keys, needs):
    def thinks_first(asked):
        if (reply := reasoning_model(asked))[0] != 200:
            return reply
        if asked.fields["max_completion_tokens"] < needs:
            said = "Could not finish the message because max_tokens or model output limit was reached."
            return 400, {"error": {"message": f"{said} Please try again with higher max_tokens."}}
        text = '{"findings": [{"label": "x", "message": "m"}]}' if "labels" in keys else "yes"
        return completion(text, usage={"prompt_tokens": 9, "completion_tokens": needs})

    error = errors_of(server.project(thinks_first, **keys).report())["a"]
    advice = yaml.safe_load(re.search(r"'(request: .*?)'", error)[1])
    assert tp_fp_fn(server.project(thinks_first, **keys | advice).report()) == (1, 0, 0)
