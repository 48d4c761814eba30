declare_rule! {
    /// A Nix output refers to nvcc, and through it to a whole host compiler.
    ///
    /// When nvcc links GPU code, it records its own folders in the result. Nix takes those for run-time dependencies, so the
    /// closure grows, and a package that forbids compilers among its requisites fails.
    ///
    /// ## Bad
    ///
    /// ```log
    /// error: output '/nix/store/0123456789abcdfghijklmnpqrsvwxyz-saxpy-1.0' is not allowed to refer to the following paths:
    ///        /nix/store/1123456789abcdfghijklmnpqrsvwxyz-cuda12.9-cuda_nvcc-12.9.86
    /// ```
    ///
    /// ## Good
    ///
    /// ```nix
    /// { lib, autoAddDriverRunpath, cudaPackages, removeReferencesTo }:
    /// cudaPackages.backendStdenv.mkDerivation {
    ///   nativeBuildInputs = [ autoAddDriverRunpath cudaPackages.cuda_nvcc removeReferencesTo ];
    ///   postFixup = "remove-references-to -t ${lib.getBin cudaPackages.cuda_nvcc} $out/lib/libsaxpy.so";
    /// }
    /// ```
    NVCC_IN_CLOSURE = "nvcc-in-closure",
    commands: [Diagnose],
    inputs: [Log],
    level: Error,
    fixes: false,
}
