version: 1
name: Risky links
corpus: ../../corpus/javascript/messages.yaml
detector:
  stream: node risky-links.mjs
  timeout: 10
gates:
  precision: {min: 90%}
  recall: {min: 80%}
  false_positive_rate: {max: 10%}
  corpus_size: {min: 30}
  determinism: {runs: 2}
  trivial_passes: {max: 0}
known_failures:
  html-anchor: Only Markdown titles are compared with their targets.
  digit-for-letter: Similar spellings in ASCII are not looked for.
  german-bookshop: Every internationalised domain is taken for a lookalike.
