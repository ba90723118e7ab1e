# SPDX-License-Identifier: MIT
# The Debian packages that each purpose needs. Only the missing ones are installed.

binutils_of = $(foreach arch,$1,binutils-$(subst _,-,$($(arch).triplet)))

BUILD_PACKAGES := binutils bzip2 ca-certificates curl xz-utils \
	$(call binutils_of,$(USUAL_ARCHES) $(ARCH) $(if $(filter dist,$(MAKECMDGOALS)),$(ARCHES)))

NATIVE_PACKAGES := g++ gcc libc6-dev

RUN_PACKAGES := device-tree-compiler gcc kmod libc6-dev python3 python3-yaml qemu-system-arm \
	util-linux $(if $(filter aarch64,$(HOST_ARCH)),,gcc-aarch64-linux-gnu)

# To build a kernel from source. Debian's clang and lld serve LLVM=1, and LLVM=-19 names others.
LLVM_SUFFIX := $(shell printf %s $(call quote,$(SIGHTLINE_RUN_LLVM)) | grep -xE -- '-[0-9]+')
KERNEL_PACKAGES := bc bison flex perl $(if $(filter 1,$(SIGHTLINE_RUN_LLVM))$(LLVM_SUFFIX), \
	$(addsuffix $(LLVM_SUFFIX),clang lld llvm))
FROM_SOURCE := $(filter-out 6.12 6.1,$(SIGHTLINE_RUN_KERNEL))$(SIGHTLINE_RUN_KCONFIG)$(SIGHTLINE_RUN_LLVM)

IMAGE_PACKAGES := device-tree-compiler kmod mkbootimg mtools python3 python3-yaml u-boot-tools \
	zstd $(if $(filter virtual%,$(SIGHTLINE_RUN_BOARD)),$(RUN_PACKAGES))

# netbase makes /etc/hosts, without which a minimal Debian has no "localhost".
TEST_PACKAGES := libc6-dev-arm64-cross linux-perf mypy \
	openssl perl python3-jsonschema python3-pytest python3-pytest-xdist python3-tap python3-venv \
	python3-yaml shellcheck strace $(IMAGE_PACKAGES) $(KERNEL_PACKAGES) cpio git netbase qemu-user u-boot-qemu \
	$(call binutils_of,$(ARCHES))

SOAK_PACKAGES := debootstrap $(if $(filter aarch64,$(HOST_ARCH)),,g++-aarch64-linux-gnu)

build-packages: PACKAGES := $(BUILD_PACKAGES)
native-packages: PACKAGES := $(BUILD_PACKAGES) $(NATIVE_PACKAGES)
run-packages: PACKAGES := $(BUILD_PACKAGES) $(RUN_PACKAGES) $(if $(FROM_SOURCE),$(KERNEL_PACKAGES))
kernel-packages: PACKAGES := $(BUILD_PACKAGES) $(RUN_PACKAGES) $(KERNEL_PACKAGES)
image-packages: PACKAGES := $(BUILD_PACKAGES) $(IMAGE_PACKAGES)
test-packages: PACKAGES := $(BUILD_PACKAGES) $(NATIVE_PACKAGES) $(RUN_PACKAGES) $(TEST_PACKAGES) \
	$(if $(filter soak,$(MAKECMDGOALS)),$(SOAK_PACKAGES))
armhf-packages: PACKAGES := $(call binutils_of,armhf)

PURPOSES := build native run kernel image test armhf
.PHONY: $(PURPOSES:%=%-packages)
$(PURPOSES:%=%-packages):
	scripts/install-packages $(sort $(PACKAGES))

# Ask for a password once, at the start, and not again in the middle of the compiler's output.
build-packages: $(if $(filter run shell faults,$(MAKECMDGOALS)),run-packages)
build-packages: $(filter kernel-packages,$(MAKECMDGOALS))
build-packages: $(if $(filter image,$(MAKECMDGOALS)),image-packages)
