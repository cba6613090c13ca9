# A nightly run that ends in a pull request. Copy it to .github/workflows/, and see docs/running.md.
name: Pawl

on:
  schedule:
    - cron: "17 1 * * *" # UTC
  workflow_dispatch:

concurrency: pawl

permissions:
  contents: write
  pull-requests: write

env:
  BRANCH: pawl/nightly
  MAX_COST: 10 # US dollars a night

jobs:
  # Another run would pay again for the features that wait in the last pull request.
  waiting:
    runs-on: ubuntu-24.04
    outputs:
      open: ${{ steps.count.outputs.open }}
    steps:
      - name: Count open pull requests
        id: count
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          open=$(gh pr list --repo "$GITHUB_REPOSITORY" --head "$BRANCH" --json isCrossRepository \
            --jq 'map(select(.isCrossRepository | not)) | length')
          echo "open=$open" >>"$GITHUB_OUTPUT"

  build:
    needs: waiting
    if: needs.waiting.outputs.open == '0'
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # sessions are told the recent history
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

      - name: Work through the list
        id: work
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git switch --create "$BRANCH"
          code=0
          # SIGTERM makes Pawl clean up, in time for the steps below.
          timeout --foreground --preserve-status 320m pawl run --max-cost "$MAX_COST" || code=$?
          # A blocked feature, a ceiling or the time limit is news for the report, not a failure of the job.
          case $code in 0 | 1 | 3 | 143) ;; *) exit "$code" ;; esac

      - name: Write the report
        id: report
        if: ${{ !cancelled() && steps.work.outcome != 'skipped' }}
        run: |
          compgen -G ".git/pawl/runs/*.jsonl" >/dev/null || exit 0 # there was nothing to do
          pawl report --output "$RUNNER_TEMP/pawl/report.html"
          pawl report --output "$RUNNER_TEMP/pawl/report.md"
          cat "$RUNNER_TEMP/pawl/report.md" >>"$GITHUB_STEP_SUMMARY"
          if [ -n "$(git for-each-ref refs/pawl/saved)" ]; then
            git bundle create "$RUNNER_TEMP/pawl/saved.bundle" --glob=refs/pawl/saved "^$GITHUB_SHA"
          fi

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: pawl-report
          path: ${{ runner.temp }}/pawl
          if-no-files-found: ignore

      - name: Open a pull request
        if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          [ -f "$RUNNER_TEMP/pawl/report.md" ] && [ "$(git rev-parse HEAD)" != "$GITHUB_SHA" ] || exit 0
          gh auth setup-git
          git push --force --no-verify origin "$BRANCH"
          gh pr create --base "$GITHUB_REF_NAME" --head "$BRANCH" \
            --title "Pawl's run of $(date +%F)" --body-file "$RUNNER_TEMP/pawl/report.md"
