# Labelled issues and the list become pull requests. Copy this to .github/workflows/, and see docs/pull-requests.md.
name: Pawl

on:
  schedule:
    - cron: "17 1 * * *" # UTC
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write
  issues: write
  actions: read
  checks: read
  statuses: read

env:
  MAX_COST: 10 # US dollars a night

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false # no token in the tree while the model is there

      - name: Install Pawl and its sandbox
        env:
          SOURCE: ${{ vars.PAWL_SOURCE }}
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          # Ubuntu 24.04 otherwise refuses bubblewrap its namespaces.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          pipx install "${SOURCE:?Set the variable PAWL_SOURCE to git+ and the URL of a clone of Pawl.}"

      # Install here what init.sh expects to find, such as uv, Node or Go.

      - name: Read the forge, and work
        id: work
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ secrets.PAWL_TOKEN || github.token }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          code=0
          # SIGTERM makes Pawl clean up, in time for the steps below.
          timeout --foreground --preserve-status 320m pawl run --max-cost "$MAX_COST" || code=$?
          # A blocked feature, a ceiling or the time limit is news for the report, not a failure of the job.
          case $code in 0 | 1 | 3 | 143) ;; *) exit "$code" ;; esac

      - name: Write the report, and keep any work that was not pushed
        if: ${{ !cancelled() && steps.work.outcome != 'skipped' }}
        run: |
          compgen -G ".git/pawl/runs/*.jsonl" >/dev/null || exit 0 # there was nothing to do
          pawl report --output "$RUNNER_TEMP/pawl/report.html"
          pawl report --markdown >>"$GITHUB_STEP_SUMMARY"
          work=(--branches --glob=refs/pawl/saved "^$GITHUB_SHA")
          if [ -n "$(git rev-list "${work[@]}")" ]; then
            git bundle create "$RUNNER_TEMP/pawl/saved.bundle" "${work[@]}"
          fi

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: pawl-report
          path: ${{ runner.temp }}/pawl
          if-no-files-found: ignore
