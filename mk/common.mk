# SPDX-License-Identifier: MIT
# Places and helpers that every other makefile uses.

USER_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)
CACHE := $(or $(SIGHTLINE_CACHE),$(USER_CACHE)/sightline-build)
ifeq ($(words $(CACHE)),1)
CACHE := $(abspath $(CACHE))
else ifneq ($(TOOLCHAIN),system)
$(error make cannot build in "$(CACHE)": set SIGHTLINE_CACHE to a path without spaces)
endif
override SIGHTLINE_CACHE := $(CACHE)
export SIGHTLINE_CACHE

# Where the build's own files go, and where the libraries are unpacked.
ifeq ($(TOOLCHAIN),system)
OUT := $(or $(call typed,O),build/system)
OUT := $(if $(filter ~ ~/%,$(OUT)),$(HOME)$(OUT:~%=%),$(OUT))
ifneq ($(words $(OUT)),1)
$(error make cannot build in "$(OUT)": give O= a path without spaces)
endif
OUT := $(OUT:%/=%)
UNPACKED := $(OUT)/sightline-libraries
else
OUT := build
UNPACKED := $(CACHE)/src
endif

CODE_FLAGS := -fno-omit-frame-pointer -fasynchronous-unwind-tables \
	-ffunction-sections -fdata-sections

HOST_ARCH := $(shell uname -m)

PYTHON := scripts/python

# For programs that may start an unrelated make, which must not inherit our options.
OUTSIDE_MAKE := env -u MAKEFLAGS -u MFLAGS -u MAKELEVEL

export V
ifneq ($(V),1)
.SILENT:
endif

# $(call quote,TEXT) is one shell word.
quote = '$(subst ','\'',$1)'

# $(call step,VERB,FILE) reports progress. Stdout belongs to the results.
step = @printf '  %-7s %s\n' $1 $2 >&2

# $(call digest,TEXT,FILES) is a short name for some text and the contents of some files.
digest = $(shell echo $(call quote,$(strip $1)) | cat - $2 | sha256sum | cut -c-12)

# $(call remember,TEXT) is a recipe that touches its target only when the text has changed.
remember = @mkdir -p $(@D); text=$(call quote,$(strip $1)); \
	[ -f $@ ] && [ "$$text" = "$$(cat $@)" ] || printf '%s\n' "$$text" >$@
