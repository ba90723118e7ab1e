# SPDX-License-Identifier: MIT
# The goals that use the pinned toolchain, and install what they need.

ifeq ($(MAKELEVEL),0)
MAKEFLAGS += --jobs=$(shell nproc)
endif

include mk/toolchain.mk

# A shell that builds kernels exports ARCH for them. From the environment we take only the names
# that the kernel does not use.
ifneq ($(origin ARCH),command line)
override ARCH := $(filter aarch64 armhf,$(value ARCH))
endif
override ARCH := $(patsubst arm64,aarch64,$(value ARCH))
unexport ARCH
ifneq ($(ARCH),$(firstword $(filter $(ARCHES),$(ARCH))))
$(error ARCH=$(ARCH) is unknown: choose x86_64, aarch64 (or arm64), or armhf for 32-bit Arm)
endif
ifneq ($(and $(filter-out aarch64,$(ARCH)),$(BOARD_GOAL)),)
$(error run, shell, image and faults are for arm64 boards: leave out ARCH=$(ARCH))
endif

include mk/packages.mk mk/cache.mk mk/agent.mk mk/unit.mk mk/test.mk mk/fuzz.mk
include mk/bench.mk mk/release.mk mk/lint.mk

all: $(patsubst %,build/%/sightline,$(or $(ARCH),$(USUAL_ARCHES)))

# The host's agent fetches the recordings, and collects bundles.
run: $(if $(PERF_TEST_AUXTRACE_DECODER),,$(HOST_AGENT))
run: $(if $(findstring --keep,$(SIGHTLINE_RUN_ARGS)),$(HOST_AGENT))
run: build/aarch64/sightline | run-packages
	$(OUTSIDE_MAKE) scripts/run build/aarch64/sightline $(HOST_AGENT) $(RUN_OPTIONS)

shell: build/aarch64/sightline | run-packages
	$(OUTSIDE_MAKE) SIGHTLINE_RUN_COMMAND=shell scripts/run $< '' $(SHELL_OPTIONS) COMMAND

image: build/aarch64/sightline $(HOST_AGENT) | image-packages
	$(OUTSIDE_MAKE) $(PYTHON) -m board.images --agent $< --host-agent $(HOST_AGENT) \
		--out build/images $(foreach name,$(IMAGE_OPTIONS), \
		$(if $(SIGHTLINE_RUN_$(name)),$(name)="$$SIGHTLINE_RUN_$(name)"))

faults: build/aarch64/sightline | run-packages
	$(OUTSIDE_MAKE) $(PYTHON) -m board.faults --agent $< --logs build/faults \
		--fault="$$SIGHTLINE_RUN_FAULT" --traits="$$SIGHTLINE_RUN_TRAITS"

clean:
	rm -rf build
