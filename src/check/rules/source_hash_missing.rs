declare_rule! {
    /// A source has no hash.
    ///
    /// Nix refuses to build it, and Portage has no Manifest. Give `hash`, or run `generate --distdir` on a folder that holds
    /// the archive. The same goes for a git checkout, a submodule's archive and a cargo project's crates; the finding has the
    /// commands that fetch them.
    ///
    /// ## Bad
    ///
    /// ```toml
    /// targets = ["nix"]
    ///
    /// [cuda]
    /// archs = ["8.6"]
    ///
    /// [packages.demo]
    /// version = "1.0"
    /// source = { url = "https://example.org/demo-1.0.tar.gz" }
    /// ```
    ///
    /// ## Good
    ///
    /// ```toml
    /// targets = ["nix"]
    ///
    /// [cuda]
    /// archs = ["8.6"]
    ///
    /// [packages.demo]
    /// version = "1.0"
    /// source = { url = "https://example.org/demo-1.0.tar.gz", hash = "sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=" }
    /// ```
    SOURCE_HASH_MISSING = "source-hash-missing",
    commands: [Generate, Bump],
    inputs: [Spec],
    level: Warning,
    fixes: false,
}
