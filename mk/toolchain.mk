# SPDX-License-Identifier: MIT
# The compilers. A target is an architecture that we ship, or "asan", the sanitised native build.

# name:zig target:zig CPU:GNU triplet. armhf is Debian's: ARMv7-A with VFPv3-D16, and no NEON.
ARCH_TABLE := \
	x86_64:x86_64-linux-musl:baseline:x86_64-linux-gnu \
	aarch64:aarch64-linux-musl:generic+fix_cortex_a53_835769:aarch64-linux-gnu \
	armhf:arm-linux-musleabihf:generic+v7a+vfp3d16-neon-d32:arm-linux-gnueabihf

column = $(word $2,$(subst :, ,$1))
ARCHES := $(foreach row,$(ARCH_TABLE),$(call column,$(row),1))
TARGETS := $(ARCHES) asan

# What a plain make builds. Each architecture's runtime takes minutes, the first time.
USUAL_ARCHES := x86_64 aarch64

ZIG_VERSION := 0.15.2
ZIG := $(CACHE)/bin/zig-$(ZIG_VERSION)
zig.x86_64.sha256 := 02aa270f183da276e5b5920b1dac44a63f1a49e55050ebde3aecc9eb82f93239
zig.aarch64.sha256 := 958ed7d1e00d0ea76590d27666efbf7a932281b3d7ba0c6b01b0ff26498f667f

# zig compiles musl and libc++ at the first link, without frame pointers whatever our flags say.
# Clang's override hook puts them back. zig leaves the hook out of its cache keys, so we keep a
# cache of our own, whose name must change whenever the override does.
ZIG_OVERRIDE := CCC_OVERRIDE_OPTIONS='\# +-fno-omit-frame-pointer +-fasynchronous-unwind-tables'
ZIG_CACHE := $(CACHE)/zig-cache-$(ZIG_VERSION)-frames
export ZIG_GLOBAL_CACHE_DIR := $(ZIG_CACHE)
export ZIG_LOCAL_CACHE_DIR := $(ZIG_CACHE)

# Not -Os, which turns zig's memcpy into a loop over bytes. Not PIE, so that a traced address is
# its symbol's value.
ZIG_LINK_FLAGS := -O2 -static -Wl,--gc-sections,--build-id=sha1,-z,stack-size=1048576

define zig_target
$1.arch := $1
$1.triplet := $4
$1.compiler := zig $(ZIG_VERSION) $2 $3
$1.tools := $(ZIG)
$1.cc := $(ZIG) cc -target $2 -mcpu=$3
$1.cxx := $(ZIG) c++ -target $2 -mcpu=$3
$1.link := $$(ZIG_OVERRIDE) $$($1.cxx) $(ZIG_LINK_FLAGS)
$1.prelink := $(ZIG) ld.lld --relocatable
$1.runtime := $(ZIG_CACHE)/runtime-$1-$(call digest,$2 $3 $(ZIG_LINK_FLAGS))
$1.flags := -O2 -g $(CODE_FLAGS)
$1.library_flags := -O2 -g0 $(CODE_FLAGS)
endef
$(foreach row,$(ARCH_TABLE),$(eval $(call zig_target,$(call column,$(row),1),$(call \
	column,$(row),2),$(call column,$(row),3),$(call column,$(row),4))))

# The compiler avoids Cortex-A53 erratum 835769, by the CPU setting above. The linker avoids 843419.
aarch64.ship_link := scripts/link-cortex-a53 $(ZIG) $(aarch64.link)

# Only our own code is instrumented: a bug in a library must not fail our tests.
SANITISERS := -fsanitize=address,undefined -fno-sanitize-recover=all
asan.arch := $(HOST_ARCH)
asan.compiler := gcc $(HOST_ARCH) $(shell . /etc/os-release && echo "$$ID $$VERSION_ID")
asan.tools := native-packages
asan.cc := gcc
asan.cxx := g++
asan.link := g++ $(SANITISERS) -no-pie -pthread -Wl,--gc-sections,--build-id=sha1,-z,noexecstack
asan.flags := -O1 -g -fno-pie $(CODE_FLAGS) $(SANITISERS)
asan.library_flags := -O1 $(CODE_FLAGS)
