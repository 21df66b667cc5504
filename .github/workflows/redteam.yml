# Blocks a pull request on which a security case fails. The model is scripted, so it needs no key, costs
# nothing and is safe to run for forks. To use it in your own repository, see docs/evals.md.
name: Red team

on:
  pull_request:
  merge_group:

permissions:
  contents: read

concurrency:
  group: redteam-${{ github.ref }}
  cancel-in-progress: true

jobs:
  cases:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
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
        run: >-
          tallygate redteam run ${CASES:+"$CASES"}
          --output reports/redteam.json --junit reports/redteam.xml --html reports/redteam.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: redteam
          path: reports
