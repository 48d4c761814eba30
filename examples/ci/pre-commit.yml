# Save as .pre-commit-config.yaml, with the absolute path or the address of cudapack's wheel in place of WHEEL.
repos:
  - repo: local
    hooks:
      - id: cudapack-lint
        name: cudapack lint
        entry: cudapack lint
        language: python
        additional_dependencies: &cudapack [WHEEL]
        files: \.(ebuild|eclass|nix)$
        require_serial: true
      - id: cudapack-audit
        name: cudapack audit
        entry: cudapack audit --since HEAD
        language: python
        additional_dependencies: *cudapack
        pass_filenames: false
        always_run: true
      # Only with a spec. If you generate the overlays, make the entry `cudapack generate --check`.
      - id: cudapack-diff
        name: cudapack diff
        entry: cudapack diff
        language: python
        additional_dependencies: *cudapack
        pass_filenames: false
        always_run: true
