{
  "corpus": {
    "path": "(in memory)"
  },
  "detector": {
    "python": "memory:test_an_accepted_failure_is_not_news._locals_._lambda_"
  },
  "gates": {
    "recall": {
      "min": "50%"
    }
  }
}
