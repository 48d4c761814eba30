# Builds with the host's tools, outside Nix's sandbox.
{ config ? { }, overlays ? [ ], system ? builtins.currentSystem }:
let
  lib = import ./lib.nix;
  tools = builtins.getEnv "CUDAPACK_TOOLS";
  PATH = "${tools}/python/bin:/usr/bin:/bin";

  extend = base: overlay: final: let prev = base final; in prev // overlay final prev;
  fix = f: let value = f value; in value;
  makeScope = f: fix f // { overrideScope = overlay: makeScope (extend f overlay); };
  overridable = f: arguments:
    let package = f arguments; in
    package // {
      override = {
        __functor = _: more: overridable f (arguments // toFunction more arguments);
        __functionArgs = builtins.functionArgs f;
      };
      overrideAttrs = change: overridable (own: (f own).overrideAttrs change) arguments;
    };
  callWith = scope: recipe: given:
    let f = if builtins.isFunction recipe then recipe else import recipe; in
    overridable f (builtins.intersectAttrs (builtins.functionArgs f) scope // given);
  toFunction = value: if builtins.isFunction value then value else _: value;

  # An input is a string: `tool:NAME`, `hook:CXX:NVCC_FOLDER` or `library:NAME`.
  makeStdenv = cc: {
    inherit cc;
    mkDerivation = attrs:
      let
        finalAttrs = toFunction attrs (finalAttrs // { finalPackage = package; });
        env = finalAttrs.env or { };
        structured = finalAttrs.__structuredAttrs or false;
        script = if structured then "source .attrs.sh; " else "";
        package = derivation (removeAttrs finalAttrs [ "cargoLock" "env" "meta" "passthru" ] // (if structured then { inherit env; } else env) // {
          name = "${finalAttrs.pname}-${finalAttrs.version}";
          inherit system;
          __ignoreNulls = true;
          cmakeFlags = finalAttrs.cmakeFlags or [ ];
          patches = finalAttrs.patches or [ ];
          builder = "/bin/bash";
          args = [ "-ec" "${script}export PATH=${PATH} CC=${cc.c} CXX=${cc.cxx}; source ${./substitute.sh}; source ${./builder.sh}" ];
          nativeBuildInputs = map (input: input.hook or input) (finalAttrs.nativeBuildInputs or [ ]);
        }) // finalAttrs.passthru or { } // {
          inherit env;
          inherit (finalAttrs) cargoLock;
          nativeBuildInputs = finalAttrs.nativeBuildInputs or [ ];
          meta = finalAttrs.meta or { };
          overrideAttrs = change: (makeStdenv cc).mkDerivation (final: let old = toFunction attrs final; in old // toFunction change old);
        };
      in
      package;
  };
  gcc = version: makeStdenv { inherit version; c = "/usr/bin/gcc-${version}"; cxx = "/usr/bin/g++-${version}"; };

  tree = hash: script: derivation {
    name = "source";
    inherit system PATH;
    builder = "/bin/bash";
    args = [ "-ec" "${script}; exit 0" ];
    outputHashMode = "recursive";
    outputHash = hash;
  };

  # As in nixpkgs, `passthru.release` decides the version, and that the lowest capability.
  cudnn = capabilities: passthru: rec {
    inherit passthru;
    inherit (passthru.release) version;
    pname = "cudnn";
    overrideAttrs = change: cudnn capabilities (change { inherit passthru; }).passthru;
    outPath =
      if lib.versionOlder version "9.12" || !lib.any (own: lib.versionOlder own "7.5") capabilities then "library:cudnn"
      else throw "Refusing to evaluate package 'cudnn-${version}' because it is not available on the requested hostPlatform";
  };

  cudaSet = pkgs: version: makeScope (final:
    lib.genAttrs [ "cccl" "cuda_cudart" "cuda_nvml_dev" "libcublas" "libcufft" "libcusolver" "libcusparse" ] (name: "library:${name}") // {
      backendStdenv = pkgs.stdenv;
      cudaMajorMinorVersion = version;
      cudnn = cudnn final.flags.cudaCapabilities { release.version = "9.22.0.52"; };
      manifests.cudnn.release_label = "9.22.0";
      cudaOlder = lib.versionOlder version;
      cudaAtLeast = lib.versionAtLeast version;
      flags = rec {
        cudaCapabilities = map
          (capability: assert lib.match "[0-9]+\\.[0-9][af]?" capability != null; capability)
          (config.cudaCapabilities or [ "7.5" "8.0" "8.6" "8.9" "9.0" ]);
        dropDots = lib.replaceStrings [ "." ] [ "" ];
        cmakeCudaArchitecturesString = lib.concatMapStringsSep ";" dropDots cudaCapabilities;
        gencodeString = toString (map (arch: "-gencode=arch=compute_${dropDots arch},code=sm_${dropDots arch}") cudaCapabilities);
      };
      cuda_nvcc = assert config.allowUnfree or false; rec {
        pname = "cuda_nvcc";
        outPath = "${tools}/cuda-${version}";
        hook = "hook:${final.backendStdenv.cc.cxx}:${outPath}/bin";
      };
      nccl = final.backendStdenv.mkDerivation {
        pname = "nccl";
        inherit version;
        __structuredAttrs = true;
        nativeBuildInputs = [ final.cuda_nvcc ];
        makeFlags = [ "CXXSTD=-std=c++17" "NVCC_GENCODE=every default" ];
      };
      nccl-tests.linked = final.nccl;
    });

  base = pkgs:
    lib.genAttrs [ "autoAddDriverRunpath" "cmake" "fmt" "meson" "ninja" "python3" "removeReferencesTo" "unzip" "which" "zstd" ] (name: "tool:${name}") // import ./projects.nix pkgs // {
      inherit lib pkgs;
      config = { cudaSupport = false; } // config;
      callPackage = callWith pkgs;
      stdenv = gcc "12";
      # nixpkgs has dropped gcc 11; it is the second compiler that Debian 12 can install.
      gcc11Stdenv = gcc "11";
      gcc13Stdenv = gcc "13";
      gcc14Stdenv = gcc "14";
      overrideCC = _: makeStdenv;
      stdenvAdapters.useLibsFrom = _: stdenv: stdenv;

      cudaPackages = pkgs.cudaPackages_12_9;
      cudaPackages_12_6 = cudaSet pkgs "12.6";
      cudaPackages_12_8 = cudaSet pkgs "12.8";
      cudaPackages_12_9 = cudaSet pkgs "12.9";
      cudaPackages_13_0 = cudaSet pkgs "13.0";

      # Nix itself checks the hash of what this copies.
      fetchurl = { url, hash, name ? baseNameOf url }: derivation {
        inherit name system url;
        builder = "/bin/bash";
        args = [ "-ec" "/bin/cp ${builtins.getEnv "DISTDIR"}/${name} $out; exit 0" ];
        outputHashMode = "flat";
        outputHash = hash;
      };

      fetchFromGitHub = { owner, repo, tag, hash }: tree hash ''
        mkdir $out; tar xf ${builtins.getEnv "DISTDIR"}/${repo}-${lib.replaceStrings [ "v" ] [ "" ] tag}.tar.gz --strip-components=1 -C $out'';
      fetchgit = { url, tag, hash, fetchSubmodules ? true }: tree hash ''
        git -c protocol.file.allow=always clone --branch ${tag} ${lib.optionalString fetchSubmodules "--recurse-submodules"} ${url} $out
        find $out -name .git -prune -exec rm -rf {} +'';
      nix-update-script = { }: [ "nix-update" ];
      # It evaluates, and builds nothing.
      rustPlatform.buildRustPackage.override = { stdenv }: stdenv.mkDerivation;

      pythonPackagesExtensions = [ ];
      python3Packages = fix (builtins.foldl' extend (final:
        lib.genAttrs [ "numpy" "pytestCheckHook" "scikit-build-core" "setuptools" "torch" ] (name: "tool:${name}") // {
          callPackage = callWith (pkgs // final);
          buildPythonPackage.override = { stdenv }: stdenv.mkDerivation;
        }) pkgs.pythonPackagesExtensions);
    };
in
fix (builtins.foldl' extend base overlays)
