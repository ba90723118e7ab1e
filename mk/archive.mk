# SPDX-License-Identifier: MIT
# Compiles library NAME for TARGET into ARCHIVE. mk/cache.mk runs this as a make of its own, once
# the sources are unpacked and it holds the archive's lock.

include mk/common.mk mk/toolchain.mk mk/libraries.mk

SOURCE := $(call source_of,$(NAME))
WORK := $(ARCHIVE).objects
FLAGS := $($(TARGET).library_flags) -w $(call headers_of,$(NAME)) $($(NAME).flags)
OBJECTS := $(patsubst $(SOURCE)/%,$(WORK)/%.o,$(wildcard $($(NAME).sources:%=$(SOURCE)/%)))

$(ARCHIVE): $(OBJECTS)
	$(AR) rcsD $@ $^
	rm -r $(WORK)

$(WORK)/%.c.o: $(SOURCE)/%.c
	mkdir -p $(@D)
	$($(TARGET).cc) $(FLAGS) -c $< -o $@

$(WORK)/%.cpp.o: $(SOURCE)/%.cpp
	mkdir -p $(@D)
	$($(TARGET).cxx) $(FLAGS) -c $< -o $@
