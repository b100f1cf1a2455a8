# Copy to .github/workflows/ctxfuzz.yml, and set the repository variable CTXFUZZ_GIT_URL to the
# address that you cloned ctxfuzz from. The campaign's folder is carried from night to night.
name: ctxfuzz

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

concurrency: ctxfuzz

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  night:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v4

      - name: Install ctxfuzz
        env:
          URL: ${{ vars.CTXFUZZ_GIT_URL }}
        run: |
          git clone --depth 1 "$URL" "$RUNNER_TEMP/ctxfuzz"
          "$RUNNER_TEMP/ctxfuzz/scripts/setup"
          sudo cmake --install "$RUNNER_TEMP/ctxfuzz/build"

      # For a [[kernel]] table, make compile_commands.json here.

      - uses: actions/cache/restore@v4
        with:
          path: campaign
          key: ctxfuzz-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ctxfuzz-

      - name: Run the campaign
        run: ctxfuzz run ctxfuzz.toml --out campaign --time 5h

      - name: Show the summary
        if: always()
        run: cat campaign/summary.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/cache/save@v4
        if: always()
        with:
          path: campaign
          key: ctxfuzz-${{ github.run_id }}-${{ github.run_attempt }}

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: ctxfuzz-report
          path: |
            campaign/report.html
            campaign/junit.xml
            campaign/findings

      # Leave this out if the repository has no code scanning.
      - uses: github/codeql-action/upload-sarif@v3
        if: always()
        with:
          sarif_file: campaign/findings.sarif
