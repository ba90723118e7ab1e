# SPDX-License-Identifier: MIT
# The entry points. `make help` lists them; the rules behind them are in mk/.

VERSION := 0.2.0

MAKEFLAGS += --no-builtin-rules --no-print-directory

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all help run shell image faults clean FORCE

# These change the files that any goal named after them would read.
ifneq ($(filter clean format,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

# What the user typed reaches a recipe through the environment, so that neither make nor a shell
# expands it. Make would expand it on the way to any child, hence unexport and MAKEOVERRIDES.
SHELL_OPTIONS := BOARD KERNEL KCONFIG LLVM CPUS MEM FAULT WITHOUT DRIVERS
RUN_OPTIONS := $(SHELL_OPTIONS) COMMAND PROFILE ARGS
IMAGE_OPTIONS := BOARD KERNEL_IMAGE DTB MODULES EXTRA_MODULES PROFILE ARGS IMAGES_TXT KERNEL
OPTIONS := $(sort $(RUN_OPTIONS) $(IMAGE_OPTIONS) TRAITS)
$(foreach name,$(OPTIONS),$(eval export SIGHTLINE_RUN_$(name) := $$(value $(name))))
# In the environment, these are more likely meant for another program.
$(foreach name,LLVM COMMAND WITHOUT,$(if $(findstring command line,$(origin $(name))),, \
	$(eval SIGHTLINE_RUN_$(name) :=)))
unexport $(OPTIONS)
MAKEOVERRIDES :=

# The variables that each goal takes.
run.takes := $(RUN_OPTIONS)
shell.takes := $(SHELL_OPTIONS)
image.takes := $(IMAGE_OPTIONS)
faults.takes := FAULT TRAITS
bench.takes := ROW
fuzz.takes := FUZZ FUZZ_SECONDS
pytest.takes := PYTEST_ADDOPTS
test.takes := $(pytest.takes)
soak.takes := $(pytest.takes) $(fuzz.takes)
install.takes := PREFIX DESTDIR
uninstall.takes := $(install.takes)
dist.takes := DIST_DIR
source-dist.takes := $(dist.takes)
takes = $(sort $(foreach goal,$1,$($(goal).takes)))

# A variable that is dropped in silence gives a verdict on some other kernel than the user's. Only
# the command line counts: in the environment, MODULES or PREFIX may be meant for any program.
BOARD_GOAL := $(firstword $(filter run shell image faults,$(MAKECMDGOALS)))
TYPED := $(foreach name,$(call takes,$(basename $(filter %.takes,$(.VARIABLES)))), \
	$(if $(and $(findstring command line,$(origin $(name))),$(value $(name))),$(name)))
IGNORED := $(filter-out $(call takes,$(MAKECMDGOALS)),$(TYPED))
ifneq ($(and $(BOARD_GOAL),$(IGNORED)),)
$(error make $(BOARD_GOAL) does not take $(IGNORED:%=%=); it takes $($(BOARD_GOAL).takes:%=%=))
endif

# $(call typed,NAME) is a variable's value, if it was set on the command line.
typed = $(if $(findstring command line,$(origin $1)),$(value $1))

# A shell that builds kernels exports CROSS_COMPILE for them, so the environment's compilers count
# only with TOOLCHAIN=system. Other build systems export a TOOLCHAIN of their own.
ifneq ($(filter-out system,$(call typed,TOOLCHAIN)),)
$(error TOOLCHAIN=$(call typed,TOOLCHAIN) is unknown: give TOOLCHAIN=system, CC= or CROSS_COMPILE=)
endif
ifneq ($(findstring command line,$(origin CC) $(origin CROSS_COMPILE)),)
override TOOLCHAIN := system
endif
FOR_SYSTEM := $(strip $(foreach name,CXX CPPFLAGS CFLAGS CXXFLAGS LDFLAGS LDLIBS O LIBS, \
	$(if $(call typed,$(name)),$(name)=)))
ifneq ($(and $(FOR_SYSTEM),$(filter-out system,$(or $(TOOLCHAIN),pinned))),)
$(error the pinned toolchain does not take $(FOR_SYSTEM): \
	add CC=, CROSS_COMPILE= or TOOLCHAIN=system)
endif
ifneq ($(filter-out system,$(call typed,LIBS)),)
$(error LIBS=$(call typed,LIBS) is unknown: give LIBS=system, or LDLIBS= for more libraries)
endif
ifneq ($(filter-out 0 1,$(call typed,TLS)),)
$(error TLS=$(call typed,TLS) is unknown: give 0 or 1)
endif
WITH_TLS := $(filter 1,$(or $(call typed,TLS),1))
unexport O SOURCES

# No $(shell) may come earlier: from make 4.4 on, it expands every exported variable.
include mk/common.mk mk/libraries.mk mk/sources.mk mk/install.mk

define HELP
make           build build/x86_64/sightline and build/aarch64/sightline;
               ARCH= picks one of x86_64, aarch64 and armhf, and TLS=0 leaves TLS out
make CC=gcc    build with your toolchain, offline; or CROSS_COMPILE=, or TOOLCHAIN=system; takes
               CXX= CPPFLAGS= CFLAGS= CXXFLAGS= LDFLAGS= LDLIBS= O= LIBS=system TLS=0 SOURCES=
make sources   download the pinned libraries for such a build, to sources/ or SOURCES=
make install   install the agent, its profiles and man page; takes PREFIX= DESTDIR= ARCH=
make dist      an archive for each architecture, and one of the source, in build/dist/
make source-dist
               only the archive of the source
make run       boot the virtual board and print its TAP; takes
               $(RUN_OPTIONS:%=%=)
make shell     boot the virtual board to a shell, with perf and the agent; takes
               $(SHELL_OPTIONS:%=%=)
make image     build what a board boots, in build/images/; takes
               $(IMAGE_OPTIONS:%=%=)
make faults    break the board and its drivers, and show which cases notice; takes
               FAULT=GLOB TRAITS=LIST
make check     the unit tests and the quick host tests
make test      lint, then run the unit and integration tests
make test-data download the public recordings that some tests read
make unit      the unit tests, with musl and with sanitisers
make pytest    the integration tests; takes PYTEST_ADDOPTS=
make soak      the long integration tests, and the fuzzers
make fuzz      each fuzzer for ten minutes; takes FUZZ= FUZZ_SECONDS=
make bench     speed and size beside perf; takes ROW=GLOB
make lint      every linter
make format    format the C and Python sources
make clean     remove build/, and keep $(CACHE)
V=1 shows the commands.
endef

help:
	$(info $(HELP))

ifeq ($(TOOLCHAIN),system)
include mk/system.mk
else
include mk/pinned.mk
endif
