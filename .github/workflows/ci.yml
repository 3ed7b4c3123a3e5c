name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # .ci/run installs Debian's packages. Ubuntu has Chromium only as a snap.
    container:
      image: debian:12
      options: --init
    steps:
      - name: Install git, so that the checkout is a repository
        run: |
          apt-get update -qq
          apt-get install -y -qq ca-certificates git
          git config --system --add safe.directory '*'
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the tests run earlier releases against this one
          persist-credentials: false
      - run: .ci/run
