# Add to .gitlab-ci.yml, and set the CI variable CUDAPACK_WHEEL to the path or the address of cudapack's wheel.
cudapack:
  image: python:3
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # --since needs the history back to the merge base.
    GIT_DEPTH: "0"
  before_script:
    - pip install "$CUDAPACK_WHEEL"
  script:
    - status=0
    - cudapack lint --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" || status=1
    - cudapack audit --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" || status=1
    - if [ -f cudapack.toml ]; then cudapack diff || status=1; fi
    - if [ -f cudapack.lock ]; then cudapack generate --check || status=1; fi
    - exit "$status"
