# SPDX-License-Identifier: MIT
include $(BR2_EXTERNAL_SIGHTLINE_PATH)/package/sightline/sightline.mk
