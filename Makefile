# `make` builds build/krec and build/kanalyze. It installs nothing.

BUILD ?= build
CLANG ?= clang
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
# Appended to every compile and link of host code: -Werror, sanitizers.
EXTRA_CFLAGS ?=

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wno-format-nonliteral -Wno-missing-field-initializers -Wvla
# Events are read both through their own struct and as an array of cells.
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -fno-strict-aliasing -pthread -I. -I$(BUILD)/generated
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(EXTRA_CFLAGS)

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources,$(1)))

# Only kanalyze prints the lines of tracepoints, so only it needs libtraceevent.
PRINTER_OBJECT = $(BUILD)/obj/replay/kinds/arguments/trace_events.o
COMMON_OBJECTS = $(filter-out $(PRINTER_OBJECT),$(call objects,base model format filters symbols replay)) \
	$(GENERATED_OBJECTS)
KANALYZE_OBJECTS = $(call objects,analyze) $(PRINTER_OBJECT)
KREC_OBJECTS = $(call objects,record)
COMMON_LIBS = -lzstd -lz -ldw -lelf -liberty -llzma -lm
KANALYZE_LIBS = -ltraceevent $(COMMON_LIBS)
KREC_LIBS = -lbpf -lcapstone -lseccomp $(COMMON_LIBS)

.PHONY: all krec kanalyze clean
.DELETE_ON_ERROR:
all: krec kanalyze
krec: $(BUILD)/krec
kanalyze: $(BUILD)/kanalyze

# Each part of the build has a file of its own.
include $(sort $(wildcard mk/*.mk))

$(BUILD)/krec: $(KREC_OBJECTS) $(COMMON_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(KREC_LIBS)

$(BUILD)/kanalyze: $(KANALYZE_OBJECTS) $(COMMON_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(KANALYZE_LIBS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
