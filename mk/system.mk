# SPDX-License-Identifier: MIT
# The agent, built by the user's toolchain. Nothing here installs a package, goes online or writes
# outside $(OUT). docs/install.md describes the variables.

OTHER_GOALS := $(filter-out all install uninstall sources source-dist clean help,$(MAKECMDGOALS))
ifneq ($(OTHER_GOALS),)
$(error make $(firstword $(OTHER_GOALS)) uses the pinned toolchain: \
	leave out CC=, CROSS_COMPILE= and TOOLCHAIN=)
endif

# $(call unset,CC) is true if the compiler is ours to choose. CROSS_COMPILE= on the command line
# outranks the compilers of the environment.
unset = $(filter default $(if $(call typed,CROSS_COMPILE),environment),$(origin $1))
ifneq ($(call unset,CC),)
CC := $(if $(CROSS_COMPILE),$(CROSS_COMPILE)gcc,cc)
endif

# The C++ compiler beside the C compiler: g++-14 for gcc-14, clang++ for clang, c++ for cc.
ifneq ($(call unset,CXX),)
CXX := $(shell echo $(call quote,$(CC)) | \
	sed -E 's,(^|[ /-])(gcc|clang|cc)((-[0-9.]+)?( |$$)),\1\2++\3,; s,gcc\+\+,g++,; s,cc\+\+,c++,')
endif

CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)

SYSTEM_AGENT := $(OUT)/sightline
OBJ := $(OUT)/sightline-objects
all: $(SYSTEM_AGENT)

ifneq ($(filter all install,$(or $(MAKECMDGOALS),all)),)

MACROS := $(shell $(CC) $(CPPFLAGS) $(CFLAGS) -dM -E -x c /dev/null)
ifeq ($(MACROS),)
$(error the C compiler does not run: $(CC) $(CPPFLAGS) $(CFLAGS))
endif
SYSTEM_ARCH := $(strip $(if $(filter __LP64__,$(MACROS)), \
	$(if $(filter __AARCH64EL__,$(MACROS)),aarch64) $(if $(filter __x86_64__,$(MACROS)),x86_64), \
	$(if $(filter __ARMEL__,$(MACROS)),armhf)))
ifeq ($(SYSTEM_ARCH),)
$(error $(CC) builds for none of little-endian arm64, 32-bit Arm and x86-64)
endif
ifneq ($(filter-out $(SYSTEM_ARCH),$(patsubst arm,armhf,$(patsubst arm64,aarch64,$(call typed,ARCH)))),)
$(error $(CC) builds for $(SYSTEM_ARCH), not for ARCH=$(ARCH))
endif

ifneq ($(findstring force-bti,$(LDFLAGS)),)
$(error the traced routines have no BTI landing pads: leave force-bti out of LDFLAGS)
endif

ifneq ($(filter clean,$(MAKECMDGOALS)),)
$(error make clean would remove libraries that the other goals have read: run it on its own)
endif

ifeq ($(call typed,LIBS),system)
SYSTEM_LDLIBS := $(foreach name,$(AGENT_LIBRARIES),$($(name).system))
HEADERS_READY := library-versions
else
BUILT_LIBRARIES := $(AGENT_LIBRARIES)
HEADERS_READY := $(addsuffix .mk,$(call source_of,$(BUILT_LIBRARIES)))
endif

# With -I, so that the pinned headers come before any others that CPPFLAGS leads to.
includes_of = $(subst -isystem ,-I,$(call headers_of,$1))

# gcc warns of copy_text(), which is meant to truncate.
WARNINGS := -Wall -Wextra $(if $(filter __clang__,$(MACROS)),,-Wno-format-truncation)

COMPILE := $(CC) -D_FILE_OFFSET_BITS=64 $(WARNINGS) $(CODE_FLAGS) -Iagent \
	$(call includes_of,$(BUILT_LIBRARIES)) $(CPPFLAGS) $(CFLAGS) $(LANGUAGE_FLAGS)

# perf finds the routines' names among the dynamic symbols, once a package has stripped the others.
EXPORTS := $(if $(filter -static,$(LDFLAGS)),,'-Wl,--export-dynamic-symbol=sl_*')
LINK := $(CXX) -pthread -Wl,--gc-sections,--build-id,-z,stack-size=1048576 $(EXPORTS) \
	$(CXXFLAGS) $(LDFLAGS)

# These two replace parts of the pinned toolchain's C++ runtime, and suit no other.
RUNTIME_SOURCES := agent/decode/demangle.c agent/decode/recycle.c
OWN_OBJECTS := $(patsubst %,$(OBJ)/%.o,$(MAIN_SOURCE) \
	$(filter-out $(RUNTIME_SOURCES),$(AGENT_SOURCES:$(OUT)/%=%)) \
	$(sort $(wildcard workloads/$(SYSTEM_ARCH)/*.S)))

$(OUT)/compile-inputs: FORCE
	$(call remember,$(COMPILE) $(CXX) $(CXXFLAGS))

.PHONY: library-versions
library-versions:
	$(COMPILE) $(if $(WITH_TLS),-DWITH_TLS) -E -Wfatal-errors mk/library_versions.h >/dev/null

define compile
$(call step,CC,$@)
mkdir -p $(@D)
$(COMPILE) $(FILE_FLAGS) -MMD -MP -MF $(@:.o=.d) -c $< -o $@
endef

$(OBJ)/%.o: % $(OUT)/compile-inputs | $(HEADERS_READY)
	$(compile)

$(OBJ)/builtin_profiles.c.o: $(OUT)/builtin_profiles.c $(OUT)/compile-inputs | $(HEADERS_READY)
	$(compile)

# The unwinding cases follow frame records up through the callers of the traced routines.
$(OBJ)/workloads/%.c.o: FILE_FLAGS := -fno-omit-frame-pointer

$(OBJ)/agent/base/version.c.o: $(OUT)/version
$(OBJ)/agent/base/version.c.o: FILE_FLAGS := $(VERSION_FLAG)

# A library's files are known only once it is unpacked. Make then starts again, because a makefile
# that it includes has appeared.
define library_rules
include $(call source_of,$1).mk
$(call source_of,$1).mk:
	scripts/unpack $(call source_of,$1) --offline $($1.origins)
	touch $$@

$1.objects := $(patsubst %,%.o,$(sort $(wildcard $(addprefix $(call source_of,$1)/,$($1.sources)))))
$$($1.objects): LIBRARY_FLAGS := -w $(CODE_FLAGS) $(call includes_of,$1) $($1.flags)
$$($1.objects): $($1.config) mk/libraries.mk
endef
$(foreach name,$(BUILT_LIBRARIES),$(eval $(call library_rules,$(name))))

$(UNPACKED)/%.c.o: $(UNPACKED)/%.c $(OUT)/compile-inputs
	$(call step,CC,$@)
	$(CC) $(LIBRARY_FLAGS) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(UNPACKED)/%.cpp.o: $(UNPACKED)/%.cpp $(OUT)/compile-inputs
	$(call step,CXX,$@)
	$(CXX) $(LIBRARY_FLAGS) $(CPPFLAGS) $(CXXFLAGS) -c $< -o $@

LINK_INPUTS := $(OWN_OBJECTS) $(foreach name,$(BUILT_LIBRARIES),$($(name).objects))

$(OUT)/link-inputs: FORCE
	$(call remember,$(LINK) $(LINK_INPUTS:$(OUT)/%=%) $(SYSTEM_LDLIBS) $(LDLIBS))

$(SYSTEM_AGENT): $(LINK_INPUTS) $(OUT)/link-inputs
	$(call step,LINK,$@)
	$(LINK) -o $@ $(LINK_INPUTS) $(SYSTEM_LDLIBS) $(LDLIBS)

-include $(wildcard $(OWN_OBJECTS:.o=.d))

endif

install: $(SYSTEM_AGENT)
	release/install add $< $(VERSION)

# O= may name a directory that holds other things too.
clean:
	rm -rf $(OBJ) $(UNPACKED) $(addprefix $(OUT)/,sightline builtin_profiles.c version profiles \
		compile-inputs link-inputs)
