name: Complaint finder
corpus: cases.jsonl
detector:
  # This needs evalgate's gguf extra. The model is downloaded once. You can also give a local file's path.
  gguf: hf://HuggingFaceTB/SmolLM2-360M-Instruct-GGUF/smollm2-360m-instruct-q8_0.gguf
  template: plain
  context: 1024
  system: Each review is positive or negative.
  prompt: "Review: {input}\nSentiment:"
  examples:
    - {input: It broke on the second day., answer: negative}
    - {input: "Works perfectly, and I love it.", answer: positive}
    - {input: Great value and quick delivery., answer: positive}
    - {input: A waste of money., answer: negative}
  choices: {" negative": true, " positive": false}
gates:
  precision: {min: 75%}
  recall: {min: 75%}
  corpus_size: {min: 8}
  trivial_passes: {max: 0}  # a dummy detector, such as 'flag everything', must fail
  warnings: {max: 0}  # fail if something makes the figures misleading
