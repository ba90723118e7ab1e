# SPDX-License-Identifier: MIT
# The benchmarks. `make bench ROW=GLOB` measures only some rows; docs/speed.md has the method.

export SIGHTLINE_BENCH_ROW := $(value ROW)
unexport ROW

OPENCSD_ALONE := build/$(HOST_ARCH)/opencsd_alone

$(OPENCSD_ALONE): $($(HOST_ARCH).runtime) build/$(HOST_ARCH)/obj/bench/opencsd_alone.c.o \
		build/$(HOST_ARCH)/libagent.a $($(HOST_ARCH).archives)
	$(call link,$(HOST_ARCH))

.PHONY: bench bench-packages
bench: build/aarch64/sightline $(HOST_AGENT) $(OPENCSD_ALONE) | bench-packages
	$(if $(PERF_TEST_AUXTRACE_DECODER),,$(HOST_AGENT) fetch >&2 || true)
	$(OUTSIDE_MAKE) $(PYTHON) -m bench --agent $< --host-agent $(HOST_AGENT) \
		--opencsd-alone $(OPENCSD_ALONE) --row="$$SIGHTLINE_BENCH_ROW"

bench-packages:
	scripts/install-packages $(sort $(BUILD_PACKAGES) $(RUN_PACKAGES) time)

build-packages: $(if $(filter bench,$(MAKECMDGOALS)),bench-packages)
