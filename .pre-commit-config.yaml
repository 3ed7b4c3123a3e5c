# These use the tools in .venv, so that their versions are those of `make lint`.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: djlint
        name: djLint
        entry: .venv/bin/djlint --reformat --lint --quiet
        language: system
        files: ^templates/.*\.html$
      - id: import-linter
        name: import-linter
        entry: .venv/bin/lint-imports
        language: system
        files: ^hark/.*\.py$
        pass_filenames: false
