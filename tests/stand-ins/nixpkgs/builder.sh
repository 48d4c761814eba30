# shellcheck shell=bash disable=SC2154
# nixpkgs' generic builder, cut down to what decides whether flags arrive whole.

if declare -p outputs 2>/dev/null | grep -q '^declare -A'; then
	export out=${outputs[out]}
	for name in "${!env[@]}"; do export "$name=${env[$name]}"; done
fi

# Without structured attributes a list is one string, which is split at every space.
items() {
	local -n result=$1
	local name words
	result=()
	for name in "${@:2}"; do
		local -n value=$name
		if [[ $(declare -p "$name" 2>/dev/null) == "declare -a"* ]]; then
			result+=("${value[@]}")
		else
			read -ra words <<<"${value-}"
			result+=("${words[@]}")
		fi
		unset -n value
	done
}

runHook() { eval "${!1-}"; }

items inputs nativeBuildInputs
has() { [[ " ${inputs[*]} " == *" tool:$1 "* ]]; }

if [[ -d $src ]]; then cp -R --no-preserve=mode "$src" source; else tar xf "$src"; fi
sourceRoot=${sourceRoot:-$(echo */)}
runHook postUnpack
cd "$sourceRoot" || exit
items series patches
for patch in "${series[@]}"; do patch -p1 <"$patch"; done
runHook postPatch

runHook preConfigure
# nvcc is on PATH, and knows the set's compiler, only as a native input.
hookFlags=()
for input in "${inputs[@]}"; do
	if IFS=: read -r kind cxx folder <<<"$input" && [[ $kind == hook ]]; then
		export PATH=$folder:$PATH NVCC_CCBIN=$cxx CUDAHOSTCXX=$cxx
		hookFlags=("-DCMAKE_CUDA_HOST_COMPILER=$cxx")
	fi
done

items targets buildFlags ninjaFlags
if [[ ${pyproject-} ]]; then
	items flags cmakeFlags
	install=(pip install --no-build-isolation --no-deps --no-index --target "$out" "${flags[@]/#/--config-settings=cmake.args=}" .)
elif has cmake; then
	items flags cmakeFlags cmakeFlagsArray
	cmake -S . -B build -DCMAKE_INSTALL_PREFIX="$out" "${flags[@]}" "${hookFlags[@]}"
	cd build || exit
	make VERBOSE=1 "${targets[@]}"
	install=(make install)
elif has meson; then
	items flags mesonFlags mesonFlagsArray
	meson setup --buildtype plain --prefix "$out" "${flags[@]}" build
	cd build || exit
	ninja -v "${targets[@]}"
	install=(meson install)
else
	runHook preBuild
	items flags makeFlags makeFlagsArray
	make ${enableParallelBuilding:+"-j$NIX_BUILD_CORES"} "${flags[@]}" "${targets[@]}"
	items rules installTargets
	install=(make "${flags[@]}" "${rules[@]:-install}")
fi
if [[ ${installPhase-} ]]; then runHook installPhase; else "${install[@]}"; runHook postInstall; fi
if has removeReferencesTo; then
	# nvcc is in no store here, so there is no hash to overwrite.
	mkdir "$NIX_BUILD_TOP/tools"
	ln -s /usr/bin/true "$NIX_BUILD_TOP/tools/remove-references-to"
	PATH=$NIX_BUILD_TOP/tools:$PATH
fi
runHook postFixup
# Nix 2.8 may kill a builder whose last command closes its output before it exits.
exit 0
