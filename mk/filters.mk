# The filter language's scanner.

FLEX ?= flex
GENERATED_OBJECTS += $(BUILD)/obj/generated/scanner.o

$(BUILD)/generated/scanner.c: filters/scanner.l
	@mkdir -p $(@D)
	$(FLEX) -o $@ $<

$(BUILD)/obj/generated/scanner.o: $(BUILD)/generated/scanner.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<
