# SPDX-License-Identifier: MIT
# The third-party libraries: where each comes from, and how it is compiled.
#
# origins   pairs of address and sha256, tried in order; "debian:" is the pool of apt's mirror
# sources   patterns inside the unpacked archive
# includes  header directories inside it, for the library and its users
# defines   flags for the library and its users
# flags     flags for the library alone
# whole     yes to optimise it across its files, for the targets that can prelink
# config    files of ours that change what is built
# system    what LIBS=system links instead; mk/library_versions.h has the oldest versions

PINNED_LIBRARIES := opencsd libyaml mbedtls bzip2 zstd
AGENT_LIBRARIES := $(filter-out $(if $(WITH_TLS),,mbedtls),$(PINNED_LIBRARIES))
LIBRARIES := $(PINNED_LIBRARIES) cmocka

opencsd.version := 1.5.5
opencsd.sha256 := 1df9b61656ac96bc5cca082d8c32a9f25ed07ef684d7d666911280cf162b7d93
opencsd.origins := \
	debian:libo/libopencsd/libopencsd_1.5.5.orig.tar.gz $(opencsd.sha256) \
	https://github.com/Linaro/OpenCSD/archive/refs/tags/v1.5.5.tar.gz $(opencsd.sha256)
opencsd.sources := decoder/source/*.cpp decoder/source/*/*.cpp
opencsd.includes := decoder/include
opencsd.flags = -std=c++11 -I$(call source_of,opencsd)/decoder/source
opencsd.system := -lopencsd_c_api -lopencsd
opencsd.whole := yes
opencsd.config := mk/archive.mk

libyaml.version := 0.2.5
libyaml.sha256 := fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e
libyaml.origins := \
	debian:liby/libyaml/libyaml_0.2.5.orig.tar.gz $(libyaml.sha256) \
	https://github.com/yaml/libyaml/archive/refs/tags/0.2.5.tar.gz $(libyaml.sha256)
libyaml.sources := src/*.c
libyaml.includes := include
libyaml.system := -lyaml
libyaml.flags := -Os -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=2 -DYAML_VERSION_PATCH=5 \
	-DYAML_VERSION_STRING='"0.2.5"'

mbedtls.version := 3.6.7
mbedtls.sha256 := a7e8bcbec0e6f761b4af24f25677626b35f762f68eef79c08677a363212d11f6
mbedtls.origins := \
	debian:m/mbedtls/mbedtls_3.6.7.orig.tar.bz2 $(mbedtls.sha256) \
	https://github.com/Mbed-TLS/mbedtls/releases/download/mbedtls-3.6.7/mbedtls-3.6.7.tar.bz2 \
	$(mbedtls.sha256)
mbedtls.sources := library/*.c
mbedtls.includes := include
mbedtls.defines := -I. -DMBEDTLS_CONFIG_FILE='"mk/mbedtls_config.h"'
mbedtls.system := -lmbedtls -lmbedx509 -lmbedcrypto
mbedtls.flags := -Os
mbedtls.config := mk/mbedtls_config.h

bzip2.version := 1.0.8
bzip2.sha256 := ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269
bzip2.origins := \
	debian:b/bzip2/bzip2_1.0.8.orig.tar.gz $(bzip2.sha256) \
	https://sourceware.org/pub/bzip2/bzip2-1.0.8.tar.gz $(bzip2.sha256)
bzip2.sources := blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c
bzip2.includes := .
bzip2.system := -lbz2
bzip2.defines := -DBZ_NO_STDIO

# Debian repacks this archive, so its hash is not upstream's.
zstd.version := 1.5.7
zstd.origins := \
	debian:libz/libzstd/libzstd_1.5.7+dfsg.orig.tar.xz \
	0c092ef267edce57ba7f3f2645c861f72eaf5e76273c6c3632869423464b90a5 \
	https://github.com/facebook/zstd/releases/download/v1.5.7/zstd-1.5.7.tar.gz \
	eb33e51f49a15e023950cd7825ca74a4a2b43db8354825ac24fc1b7ee09e6fa3
zstd.sources := lib/common/*.c lib/decompress/*.c
zstd.includes := lib
zstd.system := -lzstd
# One Huffman decoder and one sequence decoder read any frame. The others only add speed, and size.
zstd.flags := -DZSTD_DISABLE_ASM -DZSTD_TRACE=0 -DHUF_FORCE_DECOMPRESS_X1 \
	-DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT

cmocka.version := 1.1.7
cmocka.sha256 := 810570eb0b8d64804331f82b29ff47c790ce9cd6b163e98d47a4807047ecad82
cmocka.origins := \
	debian:c/cmocka/cmocka_1.1.7.orig.tar.xz $(cmocka.sha256) \
	https://cmocka.org/files/1.1/cmocka-1.1.7.tar.xz $(cmocka.sha256)
cmocka.sources := src/cmocka.c
cmocka.includes := include
cmocka.flags := -D_GNU_SOURCE $(patsubst %,-DHAVE_%,CLOCK_REALTIME GCC_THREAD_LOCAL_STORAGE \
	INTTYPES_H MALLOC_H SIGLONGJMP SIGNAL_H STRINGS_H STRSIGNAL STRUCT_TIMESPEC)

# $(call source_of,LIBRARIES) are the unpacked trees.
source_of = $(foreach name,$1,$(UNPACKED)/$(name)-$($(name).version))

# $(call headers_of,LIBRARIES) are the flags that a user of them needs.
headers_of = $(foreach name,$1,$($(name).defines) \
	$(addprefix -isystem $(call source_of,$(name))/,$($(name).includes)))
