name: No eval
corpus: {path: cases, layout: files}
detector:
  # Put any tool that writes SARIF here, such as:
  #   bandit -f sarif -r {dir}
  #   ruff check --isolated --select S307 --output-format sarif {dir}
  #   semgrep scan --metrics=off --disable-version-check --config rules.yaml --sarif {dir}
  scanner: python3 scanner.py {dir}
gates:
  precision: {min: 90%}
  recall: {min: 90%}
  corpus_size: {min: 4}
  trivial_passes: {max: 0}  # a dummy detector, such as 'flag everything', must fail
  warnings: {max: 0}  # fail if something makes the figures misleading
