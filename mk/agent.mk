# SPDX-License-Identifier: MIT
# The agent, for every target.

AGENTS := $(ARCHES:%=build/%/sightline)
HOST_AGENT := build/$(HOST_ARCH)/sightline

WARNINGS := -Wall -Wextra -Wconversion -Werror
SOURCE_FLAGS := $(LANGUAGE_FLAGS) $(call headers_of,$(LIBRARIES))

# $(call objects_of,TARGET,SOURCES)
objects_of = $(2:%=build/$1/obj/%.o)

# $(call link,TARGET) is a recipe. The group lets a library call back into an archive of ours.
define link
$(call step,LINK,$@)
$(or $($1.ship_link),$($1.link)) -o $@ $(filter %.o,$^) -Wl,--start-group $(filter %.a,$^) -Wl,--end-group
endef

# Code that reads no trace is compiled for size.
COLD_DIRS := bundle cases cli collect compare doctor harness init link measure net probe profile \
	recordings report result runner yaml

# OpenCSD's exceptions never pass through agent/, whose callbacks call no C++, and the cases unwind
# by frame pointers. A debugger finds .debug_frame in sightline.debug.
NO_UNWIND_TABLES := -fno-asynchronous-unwind-tables -fno-unwind-tables

define agent_rules
$1.objects := $(call objects_of,$1,$(AGENT_SOURCES) $(wildcard workloads/$($1.arch)/*.S))
# Nothing refers to a case, so no linker would take one out of an archive.
$1.cases := $$(filter build/$1/obj/agent/cases/%,$$($1.objects))
$1.archives := $(call archives_of,$1,$(AGENT_LIBRARIES))
$1.compile := $($1.cc) $($1.flags) $(SOURCE_FLAGS) $(WARNINGS)

# Timestamps do not show a changed flag or a deleted source, so two files record both.
build/$1/compile-inputs: FORCE
	$$(call remember,$$($1.compile))

build/$1/link-inputs: FORCE
	$$(call remember,$$($1.link) $$($1.ship_link) $$($1.objects) $$($1.archives) $$(UNIT_HELPERS))

build/$1/obj/%.o: % build/$1/compile-inputs | $($1.tools) $(call source_of,$(LIBRARIES))
	$$(call step,CC,$$@)
	mkdir -p $$(@D)
	$$($1.compile) $$(FILE_FLAGS) -MMD -MP -MF $$(@:.o=.d) -c $$< -o $$@

$(if $($1.triplet),build/$1/obj/agent/%.o: FILE_FLAGS := $(NO_UNWIND_TABLES))
$(if $($1.triplet),$(foreach dir,$(COLD_DIRS),build/$1/obj/agent/$(dir)/%.o): FILE_FLAGS += -Os)

$(call objects_of,$1,agent/base/version.c): build/version
$(call objects_of,$1,agent/base/version.c): FILE_FLAGS := $(VERSION_FLAG)

build/$1/sightline$(if $($1.triplet),.debug): $($1.runtime) $$($1.archives) \
		$(call objects_of,$1,$(MAIN_SOURCE)) $$($1.objects) build/$1/link-inputs
	$$(call link,$1)
endef
$(foreach target,$(TARGETS),$(eval $(call agent_rules,$(target))))

# The symbol table stays, so that perf can name the functions in a bundle's trace, but without the
# long C++ names and the assembler's markers.
$(AGENTS): build/%/sightline: build/%/sightline.debug | build-packages
	$(call step,STRIP,$@)
	$(if $(filter $(HOST_ARCH),$*),,$($*.triplet)-)strip \
		--strip-debug -w -N 'GCC_except_table*' -N '_Z*' -N '$$[xd]*' -o $@ $<

build/armhf/sightline: | armhf-packages

-include $(wildcard build/*/obj/*/*.d build/*/obj/*/*/*.d build/*/obj/*/*/*/*.d)
