# Named to come after tests.mk, whose flags it overrides.
$(BUILD)/workloads/shapes: WORKLOAD_FLAGS += -fomit-frame-pointer
