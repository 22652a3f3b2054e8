// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/frame_entries.h"

#include "base/cursor.h"

static int entry_compare(const void *a, const void *b)
{
	return COMPARE(((const struct frame_entry *)a)->address,
		       ((const struct frame_entry *)b)->address);
}

struct frame_entries frame_entries_read(const struct elf_file *file)
{
	struct frame_entries entries = { 0 };
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, ".eh_frame", &header), NULL);

	if (!data || !data->d_buf)
		return entries;
	for (struct cursor rest = cursor_over(data->d_buf, data->d_size); cursor_left(&rest);) {
		struct cursor record = cursor_take(&rest, cursor_fixed(&rest, 4));
		bool is_function = cursor_fixed(&record, 4);
		/* Compilers for both machines write DW_EH_PE_pcrel | DW_EH_PE_sdata4. */
		struct frame_entry entry = { header.sh_addr +
					     (u64)(record.at - (const u8 *)data->d_buf) };

		entry.address += (u64)(s32)cursor_fixed(&record, 4);
		entry.size_bytes = (u32)cursor_fixed(&record, 4);
		/* The only augmentation that a function has is the address of its handlers. */
		entry.has_handlers = cursor_byte(&record);
		if (is_function && !record.failed)
			vec_push(&entries, entry);
	}
	vec_sort(&entries, entry_compare);
	return entries;
}

static int address_locate(const void *address, const void *candidate)
{
	const struct frame_entry *entry = candidate;
	u64 wanted = *(const u64 *)address;

	return wanted - entry->address < entry->size_bytes ? 0 : COMPARE(wanted, entry->address) ?: 1;
}

const struct frame_entry *frame_entries_at(const struct frame_entries *entries, u64 address)
{
	return entries->count ? bsearch(&address, entries->items, entries->count,
					sizeof(*entries->items), address_locate)
			      : NULL;
}
