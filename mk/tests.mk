# Test programs are found by wildcard. docs/testing.md describes each kind.

# Test files or folders for `make test`, and how many files or guests run at once.
TESTS ?=
TEST_JOBS ?= 2
# `no` leaves record/ and tests/unit/record_*.c out of the unit tests.
RECORDER ?= yes

# The targets that install packages build in a second make, which sees what was installed.
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

programs = $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/$(1)/*.c))
WORKLOADS := $(call programs,workloads)
TOOLS := $(call programs,tools)

OBJCOPY ?= objcopy
RECORDER_TESTS = $(filter $(BUILD)/obj/tests/unit/record_%,$(call objects,tests/unit))
UNIT_OBJECTS = $(if $(filter no,$(RECORDER)),,$(BUILD)/obj/recorder-tests.o) $(COMMON_OBJECTS) \
	$(filter-out $(BUILD)/obj/analyze/main.o $(RECORDER_TESTS), \
		$(call objects,tests/harness tests/unit) $(KANALYZE_OBJECTS))
UNIT_LIBS = $(KANALYZE_LIBS) $(if $(filter no,$(RECORDER)),,$(KREC_LIBS)) \
	$(shell $(PKG_CONFIG) --libs check)

.PHONY: test test-kernels test-tracepoints test-scenarios test-runtimes test-interop test-fleet test-quick test-programs unit-tests workloads tools demo
unit-tests: $(BUILD)/unit-tests
workloads: $(WORKLOADS)
tools: $(TOOLS)
test-programs: all unit-tests workloads tools $(if $(filter x86_64,$(shell uname -m)),$(BUILD)/workloads/shapes32)

$(BUILD)/unit-tests: $(UNIT_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(UNIT_LIBS)

# The two programs may use the same names, so the recorder and its tests keep theirs to themselves.
$(BUILD)/obj/recorder-tests.o: $(RECORDER_TESTS) $(filter-out %/record/cli/main.o,$(KREC_OBJECTS))
	$(CC) -r -nostdlib -o $@ $^
	$(OBJCOPY) --wildcard --localize-symbol='*' $@

$(TOOLS): $(BUILD)/tools/%: $(BUILD)/obj/tests/tools/%.o $(call objects,base format)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(COMMON_LIBS)

# A sanitizer would add calls and frames to programs whose behaviour the tests count on.
# One workload's own flags go in any mk file: `$(BUILD)/workloads/NAME: WORKLOAD_FLAGS += ...`.
WORKLOAD_FLAGS = -O2 -g -fno-omit-frame-pointer $(filter -W%,$(EXTRA_CFLAGS))
$(WORKLOADS): $(BUILD)/workloads/%: tests/workloads/%.c $(wildcard tests/workloads/*.h)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -o $@ $< $(WORKLOAD_FLAGS)

$(BUILD)/workloads/shapes32: tests/workloads/shapes.c $(wildcard tests/workloads/*.h)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -m32 -O2 -g -fomit-frame-pointer -o $@ $<

test:
	@$(PACKAGES) install analyzer recorder test guest live
	@$(MAKE) $(SUBMAKE_FLAGS) test-programs
	tests/harness/run -b $(BUILD) -j $(TEST_JOBS) $(TESTS)

test-kernels:
	@$(PACKAGES) install analyzer recorder test guest live
	@$(MAKE) $(SUBMAKE_FLAGS) test-programs
	tests/harness/run -b $(BUILD) -j $(TEST_JOBS) --every-kernel $(or $(TESTS),tests/live)

test-tracepoints:
	@$(PACKAGES) install analyzer recorder test guest live
	@$(MAKE) $(SUBMAKE_FLAGS) all workloads
	tests/tracepoints/run $(BUILD) $(KERNELS)

# One at a time, since another test would be a cause of its own.
test-scenarios:
	@$(PACKAGES) install analyzer recorder test scenarios
	@$(MAKE) $(SUBMAKE_FLAGS) all
	tests/harness/run -b $(BUILD) $(or $(TESTS),tests/scenarios)

RUNTIMES := $(addprefix python=3.,10 12 13 14 15) openjdk=21 openjdk=25 go-nocgo
test-runtimes:
	@$(PACKAGES) install analyzer recorder test
	@$(MAKE) $(SUBMAKE_FLAGS) test-programs
	for package in $(RUNTIMES); do tests/harness/conda "$$(echo $$package | tr = -)" $$package || exit; done
	tests/harness/run -b $(BUILD) $(or $(TESTS),tests/runtimes)

test-interop:
	@$(PACKAGES) install analyzer test
	@$(MAKE) $(SUBMAKE_FLAGS) kanalyze tools
	tests/harness/conda readers python=3.12 python-duckdb pyarrow
	tests/harness/conda perfetto --no-deps viztracer=0.17.1 python=3.11
	tests/harness/run -b $(BUILD) $(or $(TESTS),tests/interop)

test-fleet:
	@$(PACKAGES) install analyzer test
	@$(MAKE) $(SUBMAKE_FLAGS) kanalyze tools
	tests/harness/conda spark python=3.12 pyspark openjdk=17 mypy
	/var/tmp/krec-conda/spark/bin/mypy --strict --cache-dir $(BUILD)/mypy fleet
	tests/harness/run -b $(BUILD) $(or $(TESTS),tests/fleet)

test-quick:
	@$(PACKAGES) install analyzer recorder test
	@$(MAKE) $(SUBMAKE_FLAGS) test-programs
	tests/harness/run -b $(BUILD) -j $(TEST_JOBS) --no-guest $(TESTS)

demo:
	@$(PACKAGES) install analyzer recorder
	@echo 'Building krec and kanalyze.'
	@$(MAKE) --silent $(SUBMAKE_FLAGS) all workloads
	@scripts/demo $(BUILD)
