# libtracecmd's header names those of the libraries beneath it without their folders.
KANALYZE_LIBS += -ltracecmd
TRACECMD_FLAGS := $(addprefix -isystem /usr/include/,trace-cmd traceevent tracefs)
$(BUILD)/obj/analyze/import/trace_dat.o $(BUILD)/lint/analyze/import/trace_dat.c.tidy: CPPFLAGS += $(TRACECMD_FLAGS)
