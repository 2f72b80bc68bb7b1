rules:
  - id: no-eval
    languages: [python]
    severity: ERROR
    message: eval runs any code that reaches it.
    patterns:
      - pattern: eval(...)
      - pattern-not: eval("...")

  - id: request-without-timeout
    languages: [python]
    severity: WARNING
    message: Without a timeout this request can wait for ever.
    patterns:
      - pattern-either:
          - pattern: requests.$METHOD(..., timeout=None, ...)
          - patterns:
              - pattern: requests.$METHOD(...)
              - pattern-not: requests.$METHOD(..., timeout=$SECONDS, ...)
      - metavariable-regex:
          metavariable: $METHOD
          regex: ^(get|head|post|put|patch|delete|request)$

  - id: debug-in-settings
    languages: [python]
    severity: WARNING
    message: A site's settings must not turn debugging on by default.
    paths:
      include: [settings.py]
    pattern: DEBUG = True
