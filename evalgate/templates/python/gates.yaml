name: Secret finder
corpus: cases.jsonl
detector:
  python: "detector:detect"
gates:
  precision: {min: 90%}
  recall: {min: 80%}
  corpus_size: {min: 10}
  determinism: {runs: 2}  # run twice, and require the same answers
  trivial_passes: {max: 0}  # a dummy detector, such as 'flag everything', must fail
  warnings: {max: 0}  # fail if something makes the figures misleading
known_failures:
  split-key: The key is built from two parts, so no pattern sees it whole.
