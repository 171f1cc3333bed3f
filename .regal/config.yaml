rules:
  idiomatic:
    # A rule is one file in policies/rules, named for its id.
    directory-package-mismatch:
      level: ignore
    # Every deny and warn set is evaluated; there is no single entry point.
    no-defined-entrypoint:
      level: ignore
  performance:
    # Tests share helpers that set the input.
    with-outside-test-context:
      ignore:
        files:
          - "*_test.rego"
  style:
    external-reference:
      ignore:
        files:
          - "*_test.rego"
    # The set is named fixes in whichever package it is.
    rule-name-repeats-package:
      ignore:
        files:
          - "policies/fixes/"
