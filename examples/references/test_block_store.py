import sqlite3

import pytest
from block_store import BlockStore
from references import Block, Reference

NOTES = Block("blk_z", r"C:\docs\設計.md", 'it\'s "quoted"\n🚀')
OUTPUT = Block("blk_a", None, "3 passed")


@pytest.fixture
def store(tmp_path):
    with BlockStore(tmp_path / "blocks.db") as store:
        store.add_block("chat", NOTES)
        store.add_block("chat", OUTPUT)
        yield store


def test_blocks_come_back_unchanged_in_the_order_added(store):
    assert store.blocks("chat") == [NOTES, OUTPUT]


def test_unknown_conversation_is_empty(store):
    assert store.blocks("other") == []
    assert store.turns_since_use("other") == {}


def test_duplicate_id_in_a_conversation_is_refused(store):
    with pytest.raises(sqlite3.IntegrityError):
        store.add_block("chat", Block("blk_a", None, "different"))
    assert store.blocks("chat") == [NOTES, OUTPUT]


def test_block_counts_turns_from_when_it_was_added(store):
    store.record_turn("chat", 1, [])
    store.add_block("chat", Block("blk_new", None, ""))
    assert store.turns_since_use("chat") == {"blk_z": 1, "blk_a": 1, "blk_new": 0}


def test_conversations_sharing_a_block_id_stay_apart(store):
    store.add_block("other", OUTPUT)
    store.record_turn("other", 1, [])
    store.record_turn("chat", 1, [Reference("blk_a", "id")])
    assert store.turns_since_use("chat") == {"blk_z": 1, "blk_a": 0}
    assert store.turns_since_use("other") == {"blk_a": 1}
    assert store.reference_log("other") == []


def test_reference_to_an_unknown_block_undoes_the_whole_turn(store):
    with pytest.raises(sqlite3.IntegrityError):
        store.record_turn("chat", 1, [Reference("blk_a", "id"), Reference("blk_unknown", "id")])
    assert store.turns_since_use("chat") == {"blk_z": 0, "blk_a": 0}
    assert store.reference_log("chat") == []


def test_everything_survives_reopening(store, tmp_path):
    store.record_turn("chat", 7, [Reference("blk_z", "path")])
    store.close()
    with BlockStore(tmp_path / "blocks.db") as reopened:
        assert reopened.blocks("chat") == [NOTES, OUTPUT]
        assert reopened.turns_since_use("chat") == {"blk_z": 0, "blk_a": 1}
        assert reopened.reference_log("chat") == [(7, Reference("blk_z", "path"))]


def test_file_that_is_not_a_database_raises(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("not a database\n" * 100)
    with pytest.raises(sqlite3.DatabaseError):
        BlockStore(path)
