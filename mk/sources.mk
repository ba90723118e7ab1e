# SPDX-License-Identifier: MIT
# What the agent is compiled from, whichever toolchain does it.

MAIN_SOURCE := agent/cli/main.c
AGENT_SOURCES := $(filter-out $(MAIN_SOURCE) agent/net/$(if $(WITH_TLS),no_tls,tls).c, \
	$(sort $(wildcard agent/*/*.c agent/*/*/*.c workloads/*.c))) $(OUT)/builtin_profiles.c
PROFILES := $(sort $(wildcard configs/*.yaml))

# zig defines NDEBUG when it optimises, and so do some distributions.
LANGUAGE_FLAGS := -std=gnu11 -D_GNU_SOURCE -UNDEBUG -Iagent -I.

COMMIT := $(if $(wildcard .git),$(shell git rev-parse --short HEAD 2>/dev/null))
VERSION_FLAG := -DSIGHTLINE_VERSION='"$(VERSION)$(COMMIT:%=+%)"'

$(OUT)/version: FORCE
	$(call remember,$(VERSION_FLAG))

$(OUT)/profiles: FORCE
	$(call remember,$(PROFILES))

$(OUT)/builtin_profiles.c: scripts/embed-profiles $(PROFILES) $(OUT)/profiles
	$(call step,GEN,$@)
	scripts/embed-profiles $(PROFILES) >$@

# The archives of the pinned libraries, for a build with no network.
export SIGHTLINE_SOURCES := $(call expand_tilde,$(or $(call typed,SOURCES),sources))

.PHONY: sources $(PINNED_LIBRARIES:%=source-%)
sources: $(PINNED_LIBRARIES:%=source-%)

$(PINNED_LIBRARIES:%=source-%): source-%:
	mkdir -p "$$SIGHTLINE_SOURCES"
	archive=$$(scripts/download $($*.origins)) && \
		{ [ "$${archive%/*}" = "$$SIGHTLINE_SOURCES" ] || cp "$$archive" "$$SIGHTLINE_SOURCES"; }
