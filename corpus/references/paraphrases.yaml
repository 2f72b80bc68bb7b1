# The turn relies on a block and shares no text with it.

- id: explain-function-in-words
  note: Describes what the code does.
  tags: {kind: paraphrase}
  input:
    blocks:
      - {id: blk_5f7e, file_path: lib/slug.js, content: "const slug = (s) => s.toLowerCase().replace(/[^a-z0-9]+/g, '-');"}
      - {id: blk_a26c, file_path: lib/sleep.js, content: "const sleep = (ms) => new Promise((r) => setTimeout(r, ms));"}
    turn: {text: "Your helper turns anything outside ASCII into a dash, so Greek titles all collide.", tool_calls: []}
  expected: [blk_5f7e]

- id: summarise-test-run
  note: Restates a test report.
  tags: {kind: paraphrase}
  input:
    blocks:
      - {id: blk_d3b1, file_path: null, content: "FAILED test_dst_start\nFAILED test_dst_end\n2 failed, 87 passed"}
    turn: {text: "Just two tests are red, and both concern daylight saving.", tool_calls: []}
  expected: [blk_d3b1]

- id: translate-german-comment
  note: Gives the block's meaning in English.
  tags: {kind: paraphrase}
  input:
    blocks:
      - {id: blk_81e4, file_path: src/lager.abap, content: "* Nicht vor Mitternacht ausführen, sonst stimmen die Bestände nicht."}
    turn: {text: "The comment warns that running it before midnight makes the stock levels wrong.", tool_calls: []}
  expected: [blk_81e4]

- id: derive-figure-from-config
  note: Computes a figure from the block's values.
  tags: {kind: paraphrase}
  input:
    blocks:
      - {id: blk_0b5d, file_path: gunicorn.conf.py, content: "workers = 6\nthreads = 4\n"}
      - {id: blk_c74f, file_path: runtime.txt, content: "python-3.11.9"}
    turn: {text: "With six processes of four each, you can serve 24 requests at once.", tool_calls: []}
  expected: [blk_0b5d]

- id: point-at-earlier-trace
  note: Points at a block by its place in the conversation.
  tags: {kind: paraphrase}
  input:
    blocks:
      - {id: blk_69a8, file_path: null, content: "RecursionError: maximum recursion depth exceeded in __getattr__"}
    turn: {text: "The trace you pasted earlier shows attribute lookup calling itself without end.", tool_calls: []}
  expected: [blk_69a8]
