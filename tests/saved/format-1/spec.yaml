name: Contact finder
corpus: cases.jsonl
detector: {python: "rules:detect", threshold: 0.5}
validator: {python: "rules:confirm"}
gates:
  tests: {command: "pytest -q -p no:cacheprovider tests.py --junitxml={junit}", runs: 2}
  precision: {min: 90%, requirement: REQ-1}
  recall: {min: 85%, requirement: REQ-2}
  weakest source: {metric: recall, each: source, min: 75%}
  no regression: {metric: f1, max_drop: 1%}
  edited_cases: {max: 0}
  determinism: {runs: 2}
  errors: {max: 1}
baseline: {ref: main}
known_failures: {spelt-out: No pattern reads numbers in words.}
notes: {Scope: The cases are generated and model-labelled.}
open_items: [Handle empty text.]
