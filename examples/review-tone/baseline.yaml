version: 1
name: Review tone, keyword baseline
corpus: ../../corpus/review-tone/evaluation.jsonl
detector: {python: "keywords:detect"}
gates:
  corpus_size: {min: 120}
