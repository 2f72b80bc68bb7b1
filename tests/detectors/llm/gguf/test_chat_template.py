"""Small templates in the shapes that real ones have."""

import pytest

from evalgate.detectors.contract import CannotStart
from evalgate.detectors.llm.gguf.chat_template import render_chat

ASKED = [{"role": "user", "content": "Q"}]
TAUGHT = [
    {"role": role, "content": content}
    for role, content in [("system", "S"), ("user", "q"), ("assistant", "a"), ("user", "Q")]
]


def template(opening="", reply="{{ m.content }}", system="[system]{{ m.content }}", start=""):
    return (
        f"{start}{{% for m in messages %}}"
        f"{{% if m.role == 'system' %}}{system}"
        "{% elif m.role == 'user' %}[user]{{ m.content | trim }}"
        f"{{% else %}}[model]{reply}[end]{{% endif %}}{{% endfor %}}"
        f"{{% if add_generation_prompt %}}[model]{opening}{{% endif %}}"
    )


def rendered(text, messages=ASKED):
    return render_chat(text, messages, "<s>", "</s>")


@pytest.mark.parametrize(
    ("shape", "ending"),
    [
        ({}, ""),
        ({"reply": " {{ m.content }}"}, ""),
        ({"opening": "<think>\n"}, "<think>\n\n</think>\n\n"),
        ({"opening": "<think>"}, "<think></think>"),
        ({"opening": "<lab:think>"}, "<lab:think></lab:think>"),
        ({"opening": "<think>\n", "reply": "<think>\n{{ m.content }}"}, "<think>\n\n</think>\n\n"),
        ({"opening": "<think>\n</think>"}, "<think>\n</think>\n\n"),
        ({"opening": "<think>\n\n</think>\n\n"}, "<think>\n\n</think>\n\n"),
        ({"opening": "{% if enable_thinking %}<think>{% endif %}"}, ""),
        ({"reply": "<channel>final<text>{{ m.content }}"}, "<channel>final<text>"),
        ({"opening": "<MUSE>", "reply": "<SAY>{{ m.content }}"}, "<SAY>"),
        ({"opening": "Here are my reasoning steps:\n"}, "Here are my reasoning steps:\n\n[BEGIN FINAL RESPONSE]\n"),
    ],
)
def test_a_prompt_ends_where_the_answer_begins(shape, ending):
    assert rendered(template(**shape)) == f"[user]Q[model]{ending}"
    assert rendered(template(**shape), TAUGHT).endswith(f"[user]Q[model]{ending}")


def test_a_reasoning_tag_in_the_users_words_is_left_alone():
    assert rendered(template(), [{"role": "user", "content": "<think>"}]) == "[user]<think>[model]"


@pytest.mark.parametrize(
    "reply",
    [
        "{%- generation -%} {{ m.content }} {%- endgeneration -%}",
        "{% if m.reasoning_content is undefined %}{{ raise_exception('no reasoning') }}{% endif %}{{ m.content }}",
    ],
)
def test_examples_pass_through_a_template_made_for_training(reply):
    assert rendered(template(reply=reply), TAUGHT) == "[system]S[user]q[model]a[end][user]Q[model]"


@pytest.mark.parametrize("system", ["{{ raise_exception('no system role') }}", ""])
def test_without_a_system_role_the_instruction_joins_the_first_message(system):
    assert rendered(template(system=system), TAUGHT) == "[user]S\n\nq[model]a[end][user]Q[model]"


def test_the_date_is_fixed_and_has_the_format_that_is_asked_for():
    dated = template(start="{{ bos_token }}{{ strftime_now('%Y-%m-%d') }}, {{ strftime_now('%d %b %Y') }}")
    assert rendered(dated).startswith("<s>2024-07-26, 26 Jul 2024[user]")


@pytest.mark.parametrize("start", ["{% nonsense %}", "{{ 1 // 0 }}", "{{ raise_exception('Speech only.') }}"])
def test_a_template_that_fails_names_the_cure(start):
    with pytest.raises(CannotStart, match=r"chat template failed: .*[^.]\. Use 'template: plain'"):
        rendered(template(start=start), TAUGHT)
