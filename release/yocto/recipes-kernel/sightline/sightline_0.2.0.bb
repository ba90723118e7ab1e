# SPDX-License-Identifier: MIT
SUMMARY = "Tests of Arm CoreSight trace, SPE and frame-pointer unwinding"
DESCRIPTION = "Sightline traces code whose path it knows, decodes the trace and compares the two. \
It tells whether trace works on a board, and if not, why."
SECTION = "devel"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSE;md5=2da8073a2e06a834d6b262388d0dbedb"

DEPENDS = "bzip2 libyaml opencsd zstd"

# The source is the tree that holds this layer.
FILESEXTRAPATHS:prepend := "${@os.path.realpath('${THISDIR}/../../../..')}:"
SIGHTLINE_FILES = "LICENSE Makefile agent configs docs/report.schema.json mk release scripts workloads"
SRC_URI = "${@' '.join('file://%s;subdir=${BP}' % name for name in d.getVar('SIGHTLINE_FILES').split())}"

B = "${WORKDIR}/build"

inherit bash-completion

COMPATIBLE_HOST = "(aarch64|arm|x86_64)-.*linux"

PACKAGECONFIG ??= "tls"
PACKAGECONFIG[tls] = ",TLS=0,mbedtls"

EXTRA_OEMAKE = "-C ${S} O=${B} TOOLCHAIN=system LIBS=system ${PACKAGECONFIG_CONFARGS}"

# There is nothing to configure, and the default task would run "make clean".
do_configure[noexec] = "1"

do_compile() {
    oe_runmake
}

do_install() {
    oe_runmake install DESTDIR=${D} PREFIX=${prefix}
}
