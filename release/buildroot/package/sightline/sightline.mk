################################################################################
#
# sightline
#
################################################################################

# SPDX-License-Identifier: MIT

# The source is the tree that holds this file.
SIGHTLINE_SITE = $(BR2_EXTERNAL_SIGHTLINE_PATH)/../..
SIGHTLINE_SITE_METHOD = local
SIGHTLINE_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = --exclude=/build
SIGHTLINE_LICENSE = MIT
SIGHTLINE_LICENSE_FILES = LICENSE
SIGHTLINE_DEPENDENCIES = bzip2 libyaml opencsd zstd
SIGHTLINE_MAKE_OPTS = TOOLCHAIN=system LIBS=system

ifeq ($(BR2_PACKAGE_SIGHTLINE_TLS),y)
SIGHTLINE_DEPENDENCIES += mbedtls
else
SIGHTLINE_MAKE_OPTS += TLS=0
endif

define SIGHTLINE_BUILD_CMDS
	$(TARGET_CONFIGURE_OPTS) $(MAKE) -C $(@D) $(SIGHTLINE_MAKE_OPTS)
endef

define SIGHTLINE_INSTALL_TARGET_CMDS
	$(TARGET_CONFIGURE_OPTS) $(MAKE) -C $(@D) $(SIGHTLINE_MAKE_OPTS) \
		DESTDIR=$(TARGET_DIR) PREFIX=/usr install
endef

$(eval $(generic-package))
