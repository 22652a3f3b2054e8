// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/buffer.h"
#include "symbols/demangle.h"
#include "tests/harness/unit.h"

static void expect(const char *symbol, const char *readable)
{
	AUTO_FREE char *found = demangle(symbol);

	ck_assert_pstr_eq(found, readable);
}

TEST(cplusplus_keeps_templates_and_lambdas)
{
	expect("_ZNSt6vectorIiSaIiEE9push_backERKi",
	       "std::vector<int, std::allocator<int> >::push_back(int const&)");
	expect("_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()(int) const");
	expect("_Z4workv.cold", "work() [clone .cold]");
	expect("_Z4workv@plt", "work()@plt");
}

TEST(rust_loses_its_hashes)
{
	expect("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
	expect("_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.77",
	       "app::main::{{closure}}");
	expect("_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example");
	expect("_RNvCs15kFGyAo9fc_7mycrate7example", "mycrate::example");
}

TEST(other_names_stay_as_they_are)
{
	const char *const names[] = {
		"", "_", "main", "i", "_start", "_Z", "_R", "_ZN3foo", "_RNv"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		expect(names[i], NULL);
}

TEST(a_long_name_is_demangled_whole)
{
	AUTO_BUFFER struct buffer symbol = { 0 };
	AUTO_BUFFER struct buffer readable = { 0 };

	buffer_add_string(&symbol, "_ZN");
	for (int i = 0; i < 300; i++) {
		buffer_add_string(&symbol, "5space");
		buffer_add_string(&readable, "space::");
	}
	buffer_add_string(&symbol, "1fEv");
	buffer_add_string(&readable, "f()");
	expect(buffer_string(&symbol), buffer_string(&readable));
}

/* Each type is a pair of the one before, so the last has 2^34 parts. */
static void add_doubling_types(struct buffer *symbol)
{
	static const char ids[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

	buffer_add_string(symbol, "1AIiiE");
	for (int i = 0; i < 34; i++)
		buffer_printf(symbol, "S_IS%c_S%c_E", ids[i], ids[i]);
}

TEST(names_that_stand_for_gigabytes_are_refused)
{
	AUTO_BUFFER struct buffer printed = { 0 };
	AUTO_BUFFER struct buffer searched = { 0 };
	AUTO_BUFFER struct buffer deep = { 0 };

	buffer_add_string(&printed, "_Z1f");
	add_doubling_types(&printed);
	expect(buffer_string(&printed), NULL);

	buffer_add_string(&searched, "_Z1fDpFv");
	add_doubling_types(&searched);
	buffer_add_string(&searched, "E");
	expect(buffer_string(&searched), NULL);

	buffer_add_string(&deep, "_Z1f");
	for (int i = 0; i < 60000; i++)
		buffer_add_byte(&deep, 'P');
	buffer_add_string(&deep, "i");
	expect(buffer_string(&deep), NULL);

	expect("_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1c", NULL);
}
