corpus: cases.jsonl
detector: {python: "model:classify"}
gates:
  accuracy: {min: 99%}
