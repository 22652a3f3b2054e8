# All BPF sources form one object, so that they share maps and the kernel's types are parsed once.
# krec embeds it.

# clang names a vendor, which Debian's folders of headers do not.
HOST_TRIPLE := $(subst -unknown-,-,$(subst -pc-,-,$(shell $(CC) -dumpmachine)))
BPF_ARCH := $(if $(filter aarch64%,$(HOST_TRIPLE)),arm64,x86)
BPF_SOURCES := $(sort $(wildcard bpf/sources/*.bpf.c))
BPF_CFLAGS := -target bpf -mcpu=v3 -std=gnu11 -O2 -g -I. -D__TARGET_ARCH_$(BPF_ARCH) \
	-idirafter /usr/include/$(HOST_TRIPLE) -idirafter /usr/$(HOST_TRIPLE)/include \
	-fno-strict-aliasing -fno-stack-protector -fdebug-prefix-map=$(CURDIR)=. \
	-Wall -Wextra -Wshadow -Wno-unused-parameter
BPF_OBJECT := $(BUILD)/obj/bpf/krec.bpf.o

# The folder is a prerequisite so that a removed source is noticed.
$(BPF_OBJECT): $(BPF_SOURCES) bpf/sources
	@mkdir -p $(@D)
	printf '#include "%s"\n' $(BPF_SOURCES) >$(@:.o=.c)
	$(CLANG) $(BPF_CFLAGS) $(filter -Werror,$(EXTRA_CFLAGS)) -MMD -MP -c -o $@ $(@:.o=.c)

$(BUILD)/obj/record/load/bpf_image.o: $(BPF_OBJECT)
$(BUILD)/obj/record/load/bpf_image.o: private CPPFLAGS += -DBPF_OBJECT_PATH='"$(BPF_OBJECT)"'
