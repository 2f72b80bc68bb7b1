from concurrent.futures import ThreadPoolExecutor

import pytest

from evalgate.store.listing_file import Row, locked_listing, read_listing, write_listing

HEADING = "# Written by a command.\n"


def entries(path):
    return [dict(item) for item, _ in read_listing(path, what="things", code="invalid-yaml", example="")]


def test_comments_go_with_their_entries_and_outlive_them(tmp_path):
    path = tmp_path / "list.yaml"
    path.write_text(
        f"{HEADING}# About b.\n- {{n: 'b # no comment'}}  # Beside b.\n# About c.\n- {{n: c}} # Beside c.\n"
        "- n: d\n  why: |  # In d.\n    # text\n# The end.\n"
    )
    b, _, d = entries(path)
    write_listing(path, HEADING, [Row({"n": "a"}), Row(b, 0), Row({"n": "e"}, 2)])
    assert d["why"] == "# text\n"
    assert path.read_text() == (
        f"{HEADING}- {{n: a}}\n# About b.\n- {{n: 'b # no comment'}}  # Beside b.\n"
        "# About c.\n# Beside c.\n# In d.\n- {n: e}\n# The end.\n"
    )


@pytest.mark.parametrize("text", ["# Ours.\n", "# Ours.\n[]\n", "[{n: x},  # Ours.\n {n: y}]", "- {n: x}\r\n# Ours."])
def test_any_layout_keeps_its_comment(tmp_path, text):
    path = tmp_path / "list.yaml"
    path.write_text(text)
    write_listing(path, HEADING, [Row({"n": "two\nlines"})])
    assert entries(path) == [{"n": "two\nlines"}] and path.read_text().count("# Ours.") == 1


def test_updates_at_once_lose_nothing(tmp_path):
    path = tmp_path / "list.yaml"

    def add(number):
        with locked_listing(path):
            write_listing(path, HEADING, [*map(Row, ({"n": int(e["n"])} for e in entries(path))), Row({"n": number})])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(24)))
    assert sorted(entry["n"] for entry in entries(path)) == list(range(24))
