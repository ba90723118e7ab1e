# SPDX-License-Identifier: MIT
# Places and helpers that every other makefile uses.

# $(call expand_tilde,PATH), since some shells leave the tilde in NAME=~/path as it is.
expand_tilde = $(if $(filter ~ ~/%,$(firstword $1)),$(HOME)$(1:~%=%),$1)

# $(call check_path,PATH,VARIABLE) stops unless PATH can stand unquoted in a rule and its recipe.
SPECIAL := " \# $$ % & ' ( ) * : ; < = > ? [ \ ] ` |
special_in = $(strip $(foreach char,$(SPECIAL),$(findstring $(char),$1)) $(if $(word 2,x$1x),spaces))
check_path = $(if $(call special_in,$1), \
	$(error make cannot build in "$1": set $2 to a path without $(call special_in,$1)))

USER_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)
CACHE := $(or $(SIGHTLINE_CACHE),$(USER_CACHE)/sightline-build)
CACHE := $(if $(word 2,$(CACHE)),$(CACHE),$(abspath $(CACHE)))
override SIGHTLINE_CACHE := $(CACHE)
export SIGHTLINE_CACHE

# Where the build's own files go, and where the libraries are unpacked.
ifeq ($(TOOLCHAIN),system)
OUT := $(call expand_tilde,$(or $(call typed,O),build/system))
$(call check_path,$(OUT),O)
OUT := $(OUT:%/=%)
UNPACKED := $(OUT)/sightline-libraries
else
$(call check_path,$(CACHE),SIGHTLINE_CACHE)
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
