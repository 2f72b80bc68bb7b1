import json

import pytest
from references import Block, Reference, ToolCall, Turn, detect, find_references

CONTENT = "Tokens expire after thirty idle minutes, unless the user asked to stay signed in."
AUTH = Block("blk_7f3a", "src/auth.py", CONTENT)


def signals(block=AUTH, text="", **arguments):
    turn = Turn(text, (ToolCall("Tool", arguments),))
    return [reference.signal for reference in find_references([block], turn)]


def test_path_fires_inside_a_longer_argument():
    assert signals(command="ruff check ./src/auth.py --fix") == ["path"]


def test_path_fires_among_nested_values_of_other_types():
    assert signals(edits=[None, 3, {"dry": True, "targets": ("src/auth.py",)}]) == ["path"]


def test_path_fires_as_a_mapping_key():
    assert signals(files={"src/auth.py": "pass"}) == ["path"]


def test_nesting_is_not_bound_by_the_recursion_limit():
    nested = "src/auth.py"
    for _ in range(5000):
        nested = [nested]
    assert signals(value=nested) == ["path"]


@pytest.mark.parametrize("path", [r"C:\repo\auth.cs", 'notes/"draft".txt', "docs/認証.md"])
def test_path_fires_with_characters_that_json_escapes(path):
    assert signals(Block("blk_1", path, ""), file_path=path) == ["path"]


def test_path_in_the_text_does_not_fire():
    assert signals(text="Look at src/auth.py") == []


def test_path_split_across_arguments_does_not_fire():
    assert signals(parts=["src/", "auth.py", "src/"]) == []


@pytest.mark.parametrize("path", [None, ""])
def test_empty_path_and_id_never_fire(path):
    assert signals(Block("", path, ""), text="None", command="echo None") == []


def test_id_fires_in_the_text():
    assert signals(text="See blk_7f3a.") == ["id"]


def test_id_fires_in_the_arguments():
    assert signals(query={"ids": ["blk_7f3a"]}) == ["id"]


def test_tool_name_is_not_searched():
    assert find_references([AUTH], Turn("", (ToolCall("blk_7f3a", {}),))) == []


def test_every_window_fires_including_the_last():
    for start in range(len(CONTENT) - 39):
        assert signals(text=f"> {CONTENT[start : start + 40]}") == ["shingle"], start


def test_thirty_nine_shared_characters_do_not_fire():
    assert signals(text=f"<<{CONTENT[:39]}>>") == []


def test_content_shorter_than_a_window_does_not_fire():
    assert signals(Block("blk_1", None, CONTENT[:39]), text=CONTENT) == []


def test_content_in_the_arguments_does_not_fire():
    assert signals(old_string=CONTENT) == []


def test_path_outranks_id_and_shingle():
    assert signals(text=f"blk_7f3a: {CONTENT}", file_path="src/auth.py") == ["path"]


def test_id_outranks_shingle():
    assert signals(text=f"blk_7f3a: {CONTENT}") == ["id"]


def test_references_come_once_each_in_block_order():
    blocks = [Block("blk_z", None, ""), Block("blk_idle", None, ""), AUTH]
    calls = (ToolCall("Read", {"path": "src/auth.py"}), ToolCall("Pin", {"ids": ["blk_z", "blk_z"]}))
    assert find_references(blocks, Turn("", calls)) == [
        Reference("blk_z", "id"),
        Reference("blk_7f3a", "path"),
    ]


def test_detect_maps_a_case_to_findings():
    case = json.loads("""{
        "blocks": [
            {"id": "blk_1", "file_path": "a.py", "content": "pass"},
            {"id": "blk_2", "file_path": null, "content": "3 passed"}
        ],
        "turn": {"text": "As in blk_2.", "tool_calls": [{"name": "Read", "arguments": {"path": "a.py"}}]}
    }""")
    assert detect(case) == [{"label": "blk_1", "signal": "path"}, {"label": "blk_2", "signal": "id"}]
