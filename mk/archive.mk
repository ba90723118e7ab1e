# SPDX-License-Identifier: MIT
# Compiles library NAME for TARGET into ARCHIVE. mk/cache.mk runs this as a make of its own, once
# the sources are unpacked and it holds the archive's lock.

include mk/common.mk mk/toolchain.mk mk/libraries.mk

SOURCE := $(call source_of,$(NAME))
WORK := $(ARCHIVE).objects
FLAGS := $($(TARGET).library_flags) -w $(call headers_of,$(NAME)) $($(NAME).flags)
OBJECTS := $(patsubst $(SOURCE)/%,$(WORK)/%.o,$(wildcard $($(NAME).sources:%=$(SOURCE)/%)))

# Link-time optimisation is done here, once, and not again at every link of the agent.
WHOLE := $(and $($(NAME).whole),$($(TARGET).prelink),$(WORK)/whole.o)
FLAGS += $(if $(WHOLE),-flto -fwhole-program-vtables -fvisibility=hidden)

$(ARCHIVE): $(or $(WHOLE),$(OBJECTS))
	$(AR) rcsD $@ $^
	rm -r $(WORK)

$(WORK)/whole.o: $(OBJECTS)
	$($(TARGET).prelink) $^ -o $@

$(WORK)/%.c.o: $(SOURCE)/%.c
	mkdir -p $(@D)
	$($(TARGET).cc) $(FLAGS) -c $< -o $@

$(WORK)/%.cpp.o: $(SOURCE)/%.cpp
	mkdir -p $(@D)
	$($(TARGET).cxx) $(FLAGS) -c $< -o $@
