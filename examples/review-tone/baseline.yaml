version: 1
name: Review tone, keyword baseline
corpus: ../../corpus/review-tone/evaluation.jsonl
detector: {python: "keywords:detect"}
gates:
  corpus_size: {min: 120}
  precision: {min: 60%}
  trivial_passes: {max: 0}
