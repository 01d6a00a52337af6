# Copy this to .github/workflows/, and edit the install step, the corpus and the generator.
# To make audit/baseline.json, run the report once without --baseline and commit its audit.json there.
name: biasaudit

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      BIASAUDIT_CACHE: ${{ github.workspace }}/.biasaudit-cache
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install
        # List your generator's needs there, and biasaudit at the revision that made the baseline.
        run: pip install -r audit/requirements.txt
      # The cache holds data derived from the corpus. Leave this step out if that must stay private.
      - uses: actions/cache@v6
        with:
          path: .biasaudit-cache
          key: biasaudit-${{ hashFiles('audit/voices.csv', 'audit/requirements.txt') }}
      - name: Fail if the generator leaks more than it did
        run: >-
          biasaudit report --corpus audit/voices.csv --generator model=model.py:animate
          --only leakage --baseline audit/baseline.json --out biasaudit-report
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: biasaudit-report
          path: biasaudit-report
