// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the rules of unwind.h from call frame information. */
#include "symbols/unwind_rule.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "base/units.h"
#include "symbols/plt.h"

#define TABLE_MAX_BYTES (32 * MIB)
#define ENTRY_CODE_BYTES 96 /* the dynamic loader's entry point has no rules of its own */
#define USUAL_OPERATIONS 16
#define DEBUG_FILE_MAX_BYTES (256 * MIB) /* libdw reads all of its DWARF at once */
#define I386_REGISTER_COUNT 9

struct operations {
	VEC_MEMBERS(struct operation);
	bool of_i386;
};

static bool is_i386(const struct elf_file *file)
{
	return REGISTERS_ELF_MACHINE == EM_X86_64 && file->header.e_machine == EM_386;
}

/* The registers of a 32-bit program are kept where their 64-bit namesakes are. */
static u8 register_slot(const struct operations *all, u64 number)
{
	static const u8 slots[I386_REGISTER_COUNT] = { 0,	    2, 1, 3,	      REGISTER_SP,
						       REGISTER_FP, 4, 5, REGISTER_PC };

	if (all->of_i386)
		return number < ARRAY_SIZE(slots) ? slots[number] : REGISTER_COUNT;
	return (u8)MIN(number, REGISTER_COUNT);
}

static bool has_debug_frames(const struct elf_file *file)
{
	GElf_Shdr header;

	return file->elf && file->size_bytes <= DEBUG_FILE_MAX_BYTES &&
	       elf_file_section(file, ".debug_frame", &header);
}

void unwind_table_load(struct unwind_table *table, const struct elf_file *file,
		       const struct elf_file *debug_file)
{
	GElf_Shdr frames, index;

	*table = (struct unwind_table){ .file = file };
	if (!is_i386(file) && (file->header.e_machine != REGISTERS_ELF_MACHINE ||
			       gelf_getclass(file->elf) != ELFCLASS64))
		return;
	table->unread = has_debug_frames(file)	       ? file
			: has_debug_frames(debug_file) ? debug_file
						       : NULL;

	/* Failing the section, libdw reads the whole file, and libelf then leaks any other
	 * sections. */
	if (!elf_file_section(file, ".eh_frame", &frames) && file->header.e_shnum)
		return;

	u64 size_bytes = file->header.e_shnum ? frames.sh_size : file->size_bytes;

	Elf_Scn *index_section = elf_file_section(file, ".eh_frame_hdr", &index);
	if (size_bytes > TABLE_MAX_BYTES || index.sh_size > TABLE_MAX_BYTES)
		return;
	table->cfi = dwarf_getcfi_elf(file->elf);
	table->memory_bytes = size_bytes + index.sh_size;
	table->index = elf_getdata(index_section, NULL);
	table->index_address = index.sh_addr;
}

void unwind_table_release(struct unwind_table *table)
{
	if (table->cfi)
		dwarf_cfi_end(table->cfi);
	dwarf_end(table->dwarf);
	*table = (struct unwind_table){ 0 };
}

/* Leaves one form each of constants and of register reads. */
static struct operation operation_from(const struct operations *all, const Dwarf_Op *op, u8 target)
{
	u8 atom = op->atom;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return (struct operation){ (u64)atom - DW_OP_lit0, DW_OP_constu, 0, target };
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return (struct operation){ op->number, DW_OP_constu, 0, target };
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return (struct operation){ op->number, DW_OP_bregx,
					   register_slot(all, atom - DW_OP_breg0), target };
	if (atom == DW_OP_bregx || atom == DW_OP_regx)
		return (struct operation){ atom == DW_OP_bregx ? op->number2 : 0, atom,
					   register_slot(all, op->number), target };
	return (struct operation){ op->number, atom, 0, target };
}

static bool add_expression(struct operations *all, const Dwarf_Op *ops, size_t count, u8 target)
{
	/* A step does this much unasked. */
	if (target == REGISTER_SP && count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
	    ops[1].atom == DW_OP_stack_value)
		return true;
	/* The usual rule is libdw's cfa, plus_uconst. As one operation, it is several times faster.
	 */
	if (target != TARGET_CFA && count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
	    ops[1].atom == DW_OP_plus_uconst) {
		vec_push(all, (struct operation){ ops[1].number, ATOM_SAVED, 0, target });
		return true;
	}
	for (size_t i = 0; i < MIN(count, EXPRESSION_MAX_OPERATIONS); i++) {
		const struct operation operation = operation_from(all, &ops[i], target);

		vec_push(all, operation);
	}
	return count <= EXPRESSION_MAX_OPERATIONS;
}

static enum frame_pointer_use frame_pointer_use(const struct operations *all)
{
	bool saved = false;

	if (all->items->atom == DW_OP_bregx && all->items->source == REGISTER_FP)
		return FRAME_POINTER_OWN;
	vec_each(all, operation)
		saved |= operation->target == REGISTER_FP;
	if (!saved)
		return FRAME_POINTER_UNTOUCHED;
	/* On arm64 the rules go by the stack pointer even so, and the ABI reserves the register. */
	return REGISTERS_ELF_MACHINE == EM_AARCH64 ? FRAME_POINTER_OWN : FRAME_POINTER_REUSED;
}

static struct unwind_rule *rule_new(const struct unwind_rule *head,
				    const struct operation *operations)
{
	struct unwind_rule *rule = xmalloc(unwind_rule_bytes(head));

	*rule = *head;
	memcpy(rule->operations, operations, head->count * sizeof(*operations));
	return rule;
}

static struct unwind_rule *rule_from(const struct elf_file *file, Dwarf_Frame *frame)
{
	AUTO_VEC struct operations all = { .of_i386 = is_i386(file) };
	const int register_count = all.of_i386 ? I386_REGISTER_COUNT : REGISTER_COUNT;
	struct unwind_rule head = { 0 };
	int returns = dwarf_frame_info(frame, NULL, NULL, &head.signal_frame);
	Dwarf_Op room[3], *ops;
	size_t count;

	vec_reserve(&all, USUAL_OPERATIONS);
	if (returns < 0 || returns >= register_count || dwarf_frame_cfa(frame, &ops, &count) ||
	    !count || !add_expression(&all, ops, count, TARGET_CFA))
		return NULL;
	for (int i = 0; i < register_count; i++) {
		if (i == REGISTER_PC && i != returns)
			continue;
		if (dwarf_frame_register(frame, i, room, &ops, &count) ||
		    !add_expression(&all, ops, count, register_slot(&all, (u64)i)))
			return NULL;
		/*
		 * Any other register without a rule keeps its value. libdw calls some of those
		 * undefined, x86's rbx among them.
		 */
		head.entry |= i == returns && !count && ops;
	}
	head.return_register = register_slot(&all, (u64)returns);
	head.frame_pointer = frame_pointer_use(&all);
	head.count = (u32)all.count;

	return rule_new(&head, all.items);
}

/* Some linkers give their stubs no rules. A stub jumps on before it touches the stack. */
static struct unwind_rule *stub_rule(void)
{
	static const struct operation operations[] = {
		{ REGISTER_LINK == REGISTER_PC ? sizeof(u64) : 0, DW_OP_bregx, REGISTER_SP,
		  TARGET_CFA },
		{ 0, DW_OP_bregx, REGISTER_SP, REGISTER_PC },
	};

	return rule_new(&(struct unwind_rule){ .return_register = REGISTER_LINK,
					       .frame_pointer = FRAME_POINTER_UNTOUCHED,
					       .count = REGISTER_LINK == REGISTER_PC ? 2 : 1 },
			operations);
}

struct unwind_rule *unwind_rule_of_entry(void)
{
	return xmemdup(&(struct unwind_rule){ .entry = true }, sizeof(struct unwind_rule));
}

struct unwind_rule *unwind_rule_of_frame(u64 frame_bytes, bool interrupts_caller)
{
	const struct operation operations[] = {
		{ frame_bytes + sizeof(u64), DW_OP_bregx, REGISTER_SP, TARGET_CFA },
		{ -sizeof(u64), ATOM_SAVED, 0, REGISTER_PC },
		{ -2 * sizeof(u64), ATOM_SAVED, 0, REGISTER_FP },
	};

	return rule_new(&(struct unwind_rule){ .signal_frame = interrupts_caller,
					       .return_register = REGISTER_PC,
					       .frame_pointer = frame_bytes
									? FRAME_POINTER_OWN
									: FRAME_POINTER_UNTOUCHED,
					       .count = frame_bytes ? 3 : 2 },
			operations);
}

static Dwarf_CFI *debug_frames(struct unwind_table *table)
{
	if (table->unread) {
		table->memory_bytes += table->unread->size_bytes;
		table->dwarf = dwarf_begin_elf(TAKE(table->unread)->elf, DWARF_C_READ, NULL);
	}
	return table->dwarf ? dwarf_getcfi(table->dwarf) : NULL;
}

struct unwind_rule *unwind_rule_at(struct unwind_table *table, u64 address)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	const u64 entry = table->file->header.e_entry;

	if (table->cfi && !dwarf_cfi_addrframe(table->cfi, address, &frame))
		return rule_from(table->file, frame);
	if (table->cfi && !is_i386(table->file) && plt_covers(table->file, address))
		return stub_rule();
	if (debug_frames(table) && !dwarf_cfi_addrframe(debug_frames(table), address, &frame))
		return rule_from(table->file, frame);
	return table->cfi && entry && address - entry < ENTRY_CODE_BYTES ? unwind_rule_of_entry()
									 : NULL;
}

/* Linkers sort the index, and give each function's start as 4 bytes from the index's own. */
u64 unwind_function_start(const struct unwind_table *table, u64 address)
{
	static const u8 usual_head[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const size_t head_bytes = 12, entry_bytes = 8;
	const Elf_Data *index = table->index;
	AUTO_FREE Dwarf_Frame *frame = NULL;
	u64 found = 0;

	if (!index || !index->d_buf || index->d_size < head_bytes ||
	    memcmp(index->d_buf, usual_head, sizeof(usual_head)) != 0 || !table->cfi ||
	    dwarf_cfi_addrframe(table->cfi, address, &frame))
		return 0;
	for (size_t low = 0, high = (index->d_size - head_bytes) / entry_bytes; low < high;) {
		const size_t middle = (low + high) / 2;
		struct cursor entry = cursor_over(
			(const u8 *)index->d_buf + head_bytes + middle * entry_bytes, entry_bytes);
		const u64 start = table->index_address + (u64)(s32)cursor_fixed(&entry, 4);

		if (start > address) {
			high = middle;
		} else {
			found = start;
			low = middle + 1;
		}
	}
	return found;
}
