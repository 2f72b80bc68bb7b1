name: Rule suite
corpus: {path: cases, layout: files}
detector: {scanner: "python3 scanner.py {dir}"}
scoring: {scope: annotated}
gates:
  precision: {min: 100%}
  new_failures: {max: 1}
  untested_rules: {max: 1}
