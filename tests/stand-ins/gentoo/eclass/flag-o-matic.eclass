# shellcheck shell=bash disable=SC2034,SC2154

# @ECLASS: flag-o-matic.eclass
# @MAINTAINER:
# cudapack
# @BLURB: Stand-in

filter-lto() {
	CXXFLAGS=${CXXFLAGS//-flto/}
}

filter-flags() {
	CXXFLAGS=${CXXFLAGS//$1/}
}
