# verbose shows warnings when the hook passes. gate is parallel by itself, and one
# process judges a module once however many files import it.
- id: gate
  name: gate
  description: Judge Python files and notebooks by policy. pre-commit builds gate.
  entry: gate check --force-exclude
  language: golang
  # Without it, pre-commit builds with any go on PATH, and Debian's is too old to fetch a newer one.
  language_version: 1.26.8
  types_or: [python, pyi, jupyter]
  verbose: true
  require_serial: true

- id: gate-system
  name: gate
  description: Judge Python files and notebooks by policy, with the gate on PATH.
  entry: gate check --force-exclude
  language: system
  types_or: [python, pyi, jupyter]
  verbose: true
  require_serial: true
