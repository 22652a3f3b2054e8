// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/uprobes/code.h"

#include <dwarf.h>
#include <fcntl.h>

#define STUB_MAX_BYTES 32

static const struct machine {
	u16 id;
	cs_arch architecture;
	cs_mode mode;
	__typeof__(x86_decode) *decode;
	/* DWARF's number for the stack pointer, and what a call puts on the stack */
	u8 stack_register, return_address_bytes;
} machines[] = {
	{ EM_X86_64, CS_ARCH_X86, CS_MODE_64, x86_decode, 7, 8 },
	{ EM_386, CS_ARCH_X86, CS_MODE_32, x86_decode, 4, 4 },
	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_ARM, arm64_decode, 31, 0 },
};

static const struct machine *machine_of(const struct code *code)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (machines[i].id == code->file.header.e_machine)
			return &machines[i];
	return NULL;
}

bool code_is_native(const struct code *code)
{
#ifdef __aarch64__
	return machine_of(code)->architecture == CS_ARCH_ARM64;
#else
	return machine_of(code)->architecture == CS_ARCH_X86;
#endif
}

static bool decoder_start(struct decoder *decoder, const struct machine *machine)
{
	if (!machine || cs_open(machine->architecture, machine->mode, &decoder->handle) ||
	    cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON))
		return false;
	decoder->decode = machine->decode;
	decoder->decoded = cs_malloc(decoder->handle);
	return decoder->decoded != NULL;
}

static bool code_read(struct code *code, const char *path, struct error *err)
{
	GElf_Shdr header;

	code->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	/* A path through /proc/PID/root leads into a container, and must not be resolved out of it.
	 */
	code->path = *path == '/' ? xstrdup(path) : realpath(path, NULL);
	if (code->fd < 0 || !code->path)
		return fail_errno(err, "cannot open %s", path);
	if (!elf_file_init(&code->file, code->fd))
		return fail(err, ERR_USAGE, "%s is not an ELF program or library", path);
	if (code->file.debug_only)
		return fail(err, ERR_USAGE,
			    "%s has only debug information; name the program itself", path);
	if (!decoder_start(&code->decoder, machine_of(code)))
		return fail(err, ERR_USAGE, "%s is not for x86 or arm64", path);
	symtab_load(&code->symbols, &code->file);
	code->frames = frame_entries_read(&code->file);
	code->cfi = dwarf_getcfi_elf(code->file.elf);
	code->is_go = elf_file_section(&code->file, ".gopclntab", &header) ||
		      elf_file_section(&code->file, ".go.buildinfo", &header);
	return true;
}

struct code *code_open(const char *path, struct error *err)
{
	struct code *code = xcalloc(1, sizeof(*code));

	if (code_read(code, path, err))
		return code;
	code_close(code);
	return NULL;
}

void code_close(struct code *code)
{
	if (!code)
		return;
	if (code->decoder.decoded)
		cs_free(code->decoder.decoded, 1);
	if (code->decoder.handle)
		cs_close(&code->decoder.handle);
	dwarf_cfi_end(code->cfi);
	vec_release(&code->frames);
	symtab_release(&code->symbols);
	elf_file_release(&code->file);
	guard_close(&code->fd);
	free(code->path);
	free(code);
}

static const struct elf_segment *segment_at(const struct code *code, u64 address)
{
	vec_each(&code->file.code, segment)
		if (address - segment->address < segment->size_bytes)
			return segment;
	return NULL;
}

bool code_offset(const struct code *code, u64 address, u64 *offset)
{
	const struct elf_segment *segment = segment_at(code, address);

	if (segment)
		*offset = address - segment->address + segment->offset;
	return segment != NULL;
}

bool code_extent(const struct code *code, u64 address, struct extent *out)
{
	const struct symtab_entry *symbol = symtab_entry_at(&code->symbols, address);
	const struct frame_entry *frame = frame_entries_at(&code->frames, address);

	vec_each(&code->file.stubs, section) {
		if (address - section->sh_addr >= section->sh_size)
			continue;
		*out = (struct extent){ address, address + STUB_MAX_BYTES, .is_stub = true };
		return true;
	}
	if (symbol)
		*out = (struct extent){ symbol->address, symbol->address + symbol->size_bytes };
	else if (frame)
		*out = (struct extent){ frame->address, frame->address + frame->size_bytes };
	else
		return false;
	out->has_handlers = frame ? frame->has_handlers : code->is_go;
	return segment_at(code, address) != NULL;
}

static bool window_move(struct code *code, u64 address)
{
	const struct elf_segment *segment = segment_at(code, address);

	if (!segment)
		return false;
	u64 within = address - segment->address;
	u64 size_bytes = MIN(segment->size_bytes - within, CODE_WINDOW_BYTES);

	code->window_address = address;
	code->window_bytes =
		elf_file_read(&code->file, segment->offset + within, code->window, size_bytes)
			? size_bytes
			: 0;
	return code->window_bytes;
}

bool code_decode(struct code *code, u64 address, u64 end, struct instruction *out)
{
	*out = (struct instruction){ .address = address };
	if (address >= end)
		return false;
	u64 wanted_bytes = MIN(end - address, INSTRUCTION_MAX_BYTES);

	if ((address < code->window_address ||
	     address - code->window_address + wanted_bytes > code->window_bytes) &&
	    !window_move(code, address))
		return false;
	u64 within = address - code->window_address;

	return code->decoder.decode(&code->decoder, code->window + within,
				    MIN(wanted_bytes, code->window_bytes - within), out);
}

bool code_has_frame(const struct code *code, u64 address)
{
	const struct machine *machine = machine_of(code);
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *rule;
	size_t count;

	if (!code->cfi || dwarf_cfi_addrframe(code->cfi, address, &frame) ||
	    dwarf_frame_cfa(frame, &rule, &count) || count != 1 || rule->atom != DW_OP_bregx)
		return false;
	return rule->number != machine->stack_register ||
	       rule->number2 != machine->return_address_bytes;
}
