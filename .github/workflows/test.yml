# The quick suite on Linux and macOS. .ci/run has the slow one, which needs Debian's packages.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}

      - name: Install the sandbox
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          # Ubuntu 24.04 otherwise refuses bubblewrap its namespaces.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - name: Try the sandbox, the clean-up of processes and a whole run
        run: |
          ./init.sh
          .venv/bin/python -m pytest -q tests/workspace/test_macos.py

      - run: make lint
        if: runner.os == 'Linux'

      - run: make test
        # Some tests use Linux's own programs, such as setsid, so on macOS a failure is shown and fails no build.
        continue-on-error: ${{ runner.os == 'macOS' }}
