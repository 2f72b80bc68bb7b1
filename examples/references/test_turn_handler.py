import sqlite3
from contextlib import closing

import pytest
from block_store import BlockStore
from references import Block, Reference, ToolCall, Turn
from turn_handler import handle_turn

ERROR_LINE = "FATAL: remaining connection slots are reserved"
READ_AUTH = Turn("", (ToolCall("Read", {"file_path": "src/auth.py"}),))


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "blocks.db"
    with BlockStore(path) as store:
        store.add_block("chat", Block("blk_auth", "src/auth.py", "def login(): ..."))
        store.add_block("chat", Block("blk_log", None, ERROR_LINE))
    return path


def counts(database):
    with BlockStore(database) as store:
        return store.turns_since_use("chat")


def execute(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(sql)


def assert_fails_open(database, caplog, cause):
    assert handle_turn(database, "chat", 1, READ_AUTH) == []
    [record] = caplog.records
    assert record.levelname == "WARNING"
    assert "Turn 1 of chat" in record.message
    assert cause in record.message


def test_returns_the_references_without_warning(database, caplog):
    assert handle_turn(database, "chat", 1, READ_AUTH) == [Reference("blk_auth", "path")]
    assert caplog.records == []


def test_reference_resets_its_block_while_the_others_keep_counting(database):
    handle_turn(database, "chat", 1, Turn("Hello."))
    handle_turn(database, "chat", 2, Turn("Still here."))
    assert counts(database) == {"blk_auth": 2, "blk_log": 2}
    handle_turn(database, "chat", 3, READ_AUTH)
    assert counts(database) == {"blk_auth": 0, "blk_log": 3}


def test_each_reference_is_logged_with_its_signal_and_turn(database):
    handle_turn(database, "chat", 1, READ_AUTH)
    handle_turn(database, "chat", 2, Turn(f"blk_auth causes {ERROR_LINE}"))
    with BlockStore(database) as store:
        assert store.reference_log("chat") == [
            (1, Reference("blk_auth", "path")),
            (2, Reference("blk_auth", "id")),
            (2, Reference("blk_log", "shingle")),
        ]


def test_turn_of_another_conversation_changes_nothing(database):
    assert handle_turn(database, "other", 1, READ_AUTH) == []
    assert counts(database) == {"blk_auth": 0, "blk_log": 0}


def test_fails_open_on_a_corrupt_header(database, caplog):
    database.write_bytes(b"\xff" * 100 + database.read_bytes()[100:])
    assert_fails_open(database, caplog, "not a database")


def test_fails_open_on_corrupt_table_pages(database, caplog):
    healthy = database.read_bytes()
    page_size = int.from_bytes(healthy[16:18], "big")
    # The first page holds the schema, so the database opens and only the query fails.
    database.write_bytes(healthy[:page_size].ljust(len(healthy), b"\xff"))
    assert_fails_open(database, caplog, "malformed")


def test_fails_open_on_a_row_of_the_wrong_type(database, caplog):
    execute(database, "UPDATE blocks SET file_path = x'ff00'")
    assert_fails_open(database, caplog, "TypeError")


def test_fails_open_when_the_database_cannot_be_opened(tmp_path, caplog):
    assert_fails_open(tmp_path / "missing" / "blocks.db", caplog, "unable to open")


def test_fails_open_on_a_locked_database(database, caplog):
    with closing(sqlite3.connect(database)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert_fails_open(database, caplog, "locked")


def test_failure_to_log_leaves_the_counts_unchanged(database, caplog):
    execute(database, "ALTER TABLE reference_log DROP COLUMN signal")
    assert_fails_open(database, caplog, "signal")
    assert counts(database) == {"blk_auth": 0, "blk_log": 0}


def test_tracking_resumes_once_the_database_is_restored(database):
    healthy = database.read_bytes()
    database.write_bytes(b"\xff" * len(healthy))
    handle_turn(database, "chat", 1, READ_AUTH)
    database.write_bytes(healthy)
    handle_turn(database, "chat", 2, READ_AUTH)
    assert counts(database) == {"blk_auth": 0, "blk_log": 1}
