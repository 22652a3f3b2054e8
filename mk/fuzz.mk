# `make fuzz [FUZZ_SECONDS=15] [FUZZ_SEED=1] [TARGETS=jit]` runs each libFuzzer target of tests/fuzz.

FUZZ_SECONDS ?= 15
FUZZ_SEED ?= 1
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz-%,$(wildcard tests/fuzz/*.c))
FUZZ_CFLAGS := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

.PHONY: fuzz fuzz-programs fuzzers
fuzz: fuzz-programs
	tests/fuzz/run $(BUILD) $(FUZZ_SECONDS) $(FUZZ_SEED) $(TARGETS)

fuzz-programs: tools
	@$(MAKE) $(SUBMAKE_FLAGS) BUILD=$(BUILD)/fuzz CC=$(CLANG) CFLAGS='-O1 -gline-tables-only' \
		EXTRA_CFLAGS='$(FUZZ_CFLAGS)' fuzzers

fuzzers: $(FUZZERS)

# With coverage and sanitizers, optimizing the inlined switch of columns_add() takes clang minutes.
%/fuzz/obj/format/columns.o: override CFLAGS += -O0

# libFuzzer has a main() of its own.
$(BUILD)/obj/kanalyze-main.o: $(BUILD)/obj/analyze/main.o
	$(OBJCOPY) --redefine-sym main=kanalyze_main $< $@

$(FUZZERS): $(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/kanalyze-main.o \
		$(filter-out %/analyze/main.o,$(KANALYZE_OBJECTS)) $(COMMON_OBJECTS)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(KANALYZE_LIBS)
