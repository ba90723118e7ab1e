# SPDX-License-Identifier: MIT
# The goals of mk/release.mk that need no toolchain, and the places that they all take.

PREFIX ?= /usr/local
DIST_DIR := build/dist
PLACES := PREFIX DESTDIR DIST_DIR
$(foreach name,$(PLACES),$(eval export SIGHTLINE_$(name) := $$(value $(name))))
unexport $(PLACES)

.PHONY: install uninstall source-dist

uninstall:
	release/install remove

source-dist:
	release/dist $(VERSION) --source $(foreach name,$(PINNED_LIBRARIES),'$($(name).origins)')
