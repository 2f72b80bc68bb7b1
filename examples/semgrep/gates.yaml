version: 1
name: Local semgrep rules
corpus:
  path: ../../corpus/semgrep
  layout: files
  keep_paths: true
  exclude: README.md
detector:
  scanner: semgrep scan --metrics=off --disable-version-check --config rules/python.yaml --sarif {dir}
gates:
  precision: {min: 100%}
  recall: {min: 75%}
  every rule fires: {metric: recall, each: label, min: 50%}
  determinism: {runs: 2}
  trivial_passes: {max: 0}
