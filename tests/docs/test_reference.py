from reference import pages


def test_the_generated_pages_are_up_to_date():
    stale = [path.name for path, text in pages().items() if not path.exists() or path.read_text("utf-8") != text]
    assert stale == [], "run: python tools/reference.py"
