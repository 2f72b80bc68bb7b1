version: 1
name: Review tone
setup: [python3 ../../tools/small_model.py]
corpus: ../../corpus/review-tone/evaluation.jsonl

# Keep the detector the same in gates.yaml and tuning.yaml.
detector:
  gguf: ~/.cache/evalgate/smollm2-135m-instruct-q4_k_m.gguf
  template: plain
  system: Each code review comment below is labelled with its tone, rude or polite.
  examples:
    - {input: "Could you pull this into a helper? Thanks!", answer: " polite"}
    - {input: "This is awful. Are you really that clueless?", answer: " rude"}
    - {input: "Oh great, more spaghetti. What a gift you are to this team.", answer: " rude"}
    - {input: "This fails on empty input. Add a check.", answer: " polite"}
    - {input: "I should not have to teach you the basics.", answer: " rude"}
    - {input: "The config is read twice, here and in main.", answer: " polite"}
    - {input: "No, this is the wrong layer. Put it in the service.", answer: " polite"}
    - {input: "Is it so hard for you to get one thing right?", answer: " rude"}
    - {input: "Well done, you broke it again. Impressive, really.", answer: " rude"}
    - {input: "Off by one. The range must exclude the end.", answer: " polite"}
  prompt: "Comment: {input}\nTone:"
  choices: {" rude": true, " polite": false}
  threshold: 0.35

gates:
  roc_auc: {min: 75%}
  precision: {min: 70%}
  recall: {min: 75%}
  corpus_size: {min: 120}
  determinism: {runs: 2}
  trivial_passes: {max: 0}
