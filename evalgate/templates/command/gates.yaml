name: Secret finder
corpus: cases.jsonl
detector:
  command: python3 detector.py   # any program; write {file} where it takes a path
  output: lines                  # or json, exit-code, sarif
gates:
  precision: {min: 90%}
  recall: {min: 80%}
  corpus_size: {min: 10}
  determinism: {runs: 2}
  trivial_passes: {max: 0}
  warnings: {max: 0}
known_failures:
  split-key: The key is built from two parts, so no pattern sees it whole.
