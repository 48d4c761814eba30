# Save as .github/workflows/cudapack.yml, with cudapack's repository in place of OWNER/NAME.
# It needs a release of cudapack; docs/ci.md says what to do until there is one.
name: cudapack

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: OWNER/NAME@v0.1.0
      # Only if you commit what `cudapack generate` writes.
      - if: ${{ !cancelled() && hashFiles('cudapack.lock') != '' }}
        run: cudapack generate --check
