version: 1
name: Reference detector
corpus: corpus/references
detector:
  python: "examples/references/references.py:detect"
  timeout: 30
gates:
  types: {command: mypy --strict examples/references --exclude test_}
  lint: {command: ruff check examples/references}
  tests: {command: "pytest -q examples/references --junitxml={junit}", runs: 3}
  precision: {min: 95%}
  recall: {min: 85%}
  corpus_size: {min: 100}
  determinism: {runs: 3}
  trivial_passes: {max: 0}
known_failures:
  path-is-suffix-of-other: README.md is a substring of another file's path.
  path-is-prefix-of-other: config/.env is a substring of config/.env.example.
  id-is-prefix-of-other: blk_1 is a substring of blk_12.
  shared-licence-header: A shared licence header looks like a quotation.
  windows-forward-slashes: The same path is written with the other separator.
  path-after-cd: The command changes directory, so the full path never appears.
  quote-short-setting: The quotation is shorter than 40 characters.
  edit-plus-unspoken-source: One of the two blocks is only paraphrased.
  explain-function-in-words: A paraphrase shares no text with the block.
  summarise-test-run: A summary shares no text with the block.
  translate-german-comment: A translation shares no text with the block.
  derive-figure-from-config: A derived figure shares no text with the block.
  point-at-earlier-trace: The block is named only by its place in the conversation.
notes:
  Corpus origin: >-
    The cases were written and labelled by a model, by meaning, before the detector was. The figures catch
    regressions; they do not predict accuracy on real traffic.
open_items:
  - Add cases from real conversations.
