# Holds a rollout until toolnines has judged its canary. Copy it to .github/workflows/release-gate.yaml, and call it
# between the job that deploys the canary and those that promote it or roll it back. See docs/releases.md.
name: Release gate

on:
  workflow_call:
    inputs:
      version:
        description: The canary's harnessVersion
        type: string
        required: true
      url:
        description: Where the runner reaches toolnines
        type: string
        required: true
      package:
        description: What npm installs toolnines from, such as the URL of the tarball that `npm pack` makes
        type: string
        required: true
      service:
        type: string
        default: default
      environment:
        type: string
        default: default
      wait:
        description: How long to wait for a verdict. A job on GitHub's own runners may last 6 hours.
        type: string
        default: 2h
    secrets:
      token:
        description: A read token
        required: false
    outputs:
      verdict:
        description: promote, roll_back or too_early. Empty if the gate itself failed.
        value: ${{ jobs.gate.outputs.verdict }}

permissions: {}

jobs:
  gate:
    runs-on: ubuntu-latest
    outputs:
      verdict: ${{ steps.gate.outputs.verdict }}
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install toolnines
        env:
          PACKAGE: ${{ inputs.package }}
        run: npm install --global "$PACKAGE"
      # The job succeeds with any verdict, so that the jobs after it can act on that. Only a failure to ask fails it.
      - name: Judge the canary
        id: gate
        env:
          TOOLNINES_URL: ${{ inputs.url }}
          TOOLNINES_TOKEN: ${{ secrets.token }}
          VERSION: ${{ inputs.version }}
          SERVICE: ${{ inputs.service }}
          ENVIRONMENT: ${{ inputs.environment }}
          WAIT: ${{ inputs.wait }}
        run: |
          status=0
          report=$(toolnines gate --service "$SERVICE" --environment "$ENVIRONMENT" --wait "$WAIT" -- "$VERSION") || status=$?
          # A program that crashes exits with 1 too, but prints no report.
          case "${report:+$status}" in
            0) verdict=promote ;;
            1) verdict=roll_back ;;
            2) verdict=too_early ;;
            *) exit 3 ;;
          esac
          echo "verdict=$verdict" >> "$GITHUB_OUTPUT"
          # Indented, so that error text from the harness stays text.
          while IFS= read -r line; do echo "    $line"; done <<< "$report" >> "$GITHUB_STEP_SUMMARY"
