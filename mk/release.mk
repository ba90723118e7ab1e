# SPDX-License-Identifier: MIT
# Installing, and release archives. The scripts and the files that they add are in release/.

INSTALL_ARCH := $(or $(ARCH),$(HOST_ARCH))
INSTALL_AGENT := build/$(INSTALL_ARCH)/sightline
DIST_ARCHES := $(or $(ARCH),$(ARCHES))

# Each library's licence, inside its source. release/licences finds the toolchain's licences.
opencsd.licence := LICENSE
libyaml.licence := License
mbedtls.licence := LICENSE
bzip2.licence := LICENSE
zstd.licence := LICENSE

.PHONY: dist built-by-owner

# Under sudo a build would fill root's cache, and leave root's files in the checkout. So only the
# checkout's owner builds, and anyone else installs the built agent, if it is up to date.
install: $(if $(shell [ -O . ] && echo ours),$(INSTALL_AGENT),built-by-owner)
	release/install add $(INSTALL_AGENT) $(VERSION)

built-by-owner:
	for source in $(MAIN_SOURCE) $(AGENT_SOURCES) $(wildcard workloads/$(INSTALL_ARCH)/*.S) \
		$(PROFILES) $$(sed -n 's/:$$//p' $($(INSTALL_ARCH).objects:.o=.d) 2>/dev/null); do \
		[ -f $(INSTALL_AGENT) ] && [ ! $$source -nt $(INSTALL_AGENT) ] && continue; \
		echo "sightline: $(INSTALL_AGENT) is missing or out of date:" \
			"first run \"make$(ARCH:%= ARCH=%)\", without sudo" >&2; \
		exit 1; \
	done

dist: $(DIST_ARCHES:%=build/%/sightline) $(if $(ARCH),,source-dist)
	release/licences build/licences $(ZIG) $(foreach name,$(AGENT_LIBRARIES), \
		$(call source_of,$(name)) $($(name).licence) '$($(name).sources)')
	release/dist $(VERSION) build/licences $(DIST_ARCHES)

test-packages: PACKAGES += bash git mandoc
