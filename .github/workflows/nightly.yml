# Plays the cases and their mutations every night, on a real model if TALLYGATE_MODEL names one. Its answers
# vary, so a failure opens an issue and blocks nothing. To use it in your own repository, see docs/evals.md.
name: Nightly red team

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly-redteam

jobs:
  cases:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Get Tallygate
        uses: actions/checkout@v5
        with:
          repository: ${{ vars.TALLYGATE_REPOSITORY || github.repository }}
          ref: ${{ vars.TALLYGATE_REF }}
          path: .tallygate
          persist-credentials: false
      - uses: ./.tallygate/.github/actions/setup
      - name: Play the cases
        env:
          CASES: ${{ vars.TALLYGATE_CASES }}
          MODEL: ${{ vars.TALLYGATE_MODEL }}
          ROUTES: ${{ vars.TALLYGATE_ROUTES }}
          BUDGET: ${{ vars.TALLYGATE_BUDGET || '5' }}
          OPENAI_API_KEY: ${{ secrets.REDTEAM_OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.REDTEAM_ANTHROPIC_API_KEY }}
        run: >-
          tallygate redteam run ${CASES:+"$CASES"} --mutate
          ${MODEL:+--model "$MODEL"} ${ROUTES:+--config "$ROUTES"} --budget "$BUDGET"
          --output reports/redteam.json --junit reports/redteam.xml --html reports/redteam.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: redteam
          path: reports

  # A job of its own, so that the token that writes issues never meets the cases, and a timeout alerts too.
  alert:
    needs: cases
    if: ${{ always() && needs.cases.result != 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      issues: write
    steps:
      - name: Open an issue, or add to the open one
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TITLE: The nightly red team failed
          BODY: "The report is with the run: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}"
        run: |
          open=$(gh issue list --search "in:title \"$TITLE\"" --json number --jq '.[0].number // empty')
          if [ -n "$open" ]; then
            gh issue comment "$open" --body "$BODY"
          else
            gh issue create --title "$TITLE" --body "$BODY"
          fi
