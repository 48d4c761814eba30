# shellcheck shell=bash disable=SC2034,SC2154

# @ECLASS: cmake.eclass
# @MAINTAINER:
# cudapack
# @BLURB: Stand-in: like the original, it cannot configure unless it prepared

BUILD_DIR=${WORKDIR}/build

cmake_src_prepare() {
	default_src_prepare
	_CMAKE_PREPARED=1
}

cmake_src_configure() {
	[[ ${_CMAKE_PREPARED} ]] || die "cmake_src_prepare has not run"
	local -a users
	eval "users=( ${MYCMAKEARGS} )"
	cmake -G Ninja -S "${S}" -B "${BUILD_DIR}" -DCMAKE_INSTALL_PREFIX="${EPREFIX}/usr" -DBUILD_SHARED_LIBS=ON \
		"${mycmakeargs[@]}" "${users[@]}" || die
}

cmake_src_compile() {
	ninja -v -C "${BUILD_DIR}" "$@" || die
}

cmake_src_test() {
	ctest --test-dir "${BUILD_DIR}" || die
}

cmake_src_install() {
	DESTDIR=${D} ninja -C "${BUILD_DIR}" install || die
}

EXPORT_FUNCTIONS src_prepare src_configure src_compile src_test src_install
