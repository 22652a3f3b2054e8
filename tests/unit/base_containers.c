// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/hash_set.h"
#include "tests/harness/unit.h"

static int number_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(a_vector_grows_sorts_and_extends_with_zeros)
{
	AUTO_VEC struct numbers numbers = { 0 };
	uint64_t sum = 0;

	vec_each(&numbers, number)
		ck_abort_msg("an empty vector has an item");
	for (uint64_t i = 1000; i; i--)
		vec_push(&numbers, i);
	vec_sort(&numbers, number_compare);
	ck_assert_uint_eq(numbers.items[0], 1);
	ck_assert_uint_eq(vec_last(&numbers), 1000);
	numbers.count = 10;
	vec_extend(&numbers, 5000);
	vec_each(&numbers, number)
		sum += *number;
	ck_assert_uint_eq(numbers.count, 5000);
	ck_assert_uint_eq(sum, 55);
}

static bool is_same(const uint64_t *item, const void *wanted)
{
	return item == wanted;
}

TEST(a_hash_set_agrees_with_an_array)
{
	uint64_t items[512], random = 1;
	bool present[ARRAY_SIZE(items)] = { 0 };
	AUTO(hash_set_release) struct hash_set set = { 0 };

	/* Four share each hash. */
	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		items[i] = i / 4;
	for (unsigned step = 0; step < 20000; step++) {
		random = hash_mix(random, step);

		const size_t i = random % ARRAY_SIZE(items);

		ck_assert_ptr_eq(hash_set_find(&set, items[i], is_same, &items[i]),
				 present[i] ? &items[i] : NULL);
		if (present[i])
			hash_set_remove(&set, &items[i]);
		else
			hash_set_add(&set, &items[i]);
		present[i] = !present[i];
	}
}

TEST(a_map_agrees_with_an_array)
{
	bool present[512] = { 0 };
	AUTO(map_release) struct map map = { 0 };
	uint64_t random = 1;
	size_t count = 0;

	for (unsigned step = 0; step < 200000; step++) {
		random = hash_mix(random, step);
		uint64_t index = random % ARRAY_SIZE(present), key = index << 40;
		bool *value = &present[index];

		if (map_get(&map, key) != (*value ? value : NULL))
			ck_abort_msg("wrong look-up at step %u", step);
		if (!*value)
			map_add(&map, key, value);
		else if (map_remove(&map, key, NULL) != value)
			ck_abort_msg("wrong removal at step %u", step);
		*value = !*value;
	}
	map_each(&map, slot)
		count += *(bool *)slot->value;
	ck_assert_uint_gt(count, 0);
	ck_assert_uint_eq(count, map.count);
}

static bool same_string(const void *value, const void *wanted)
{
	return !strcmp(value, wanted);
}

TEST(values_may_share_a_key)
{
	AUTO(map_release) struct map map = { 0 };
	char first[] = "a", second[] = "b";

	ck_assert_ptr_null(map_remove(&map, 0, NULL));
	map_add(&map, 0, first);
	map_add(&map, 0, second);
	ck_assert_ptr_eq(map_find(&map, 0, same_string, "b"), second);
	ck_assert_ptr_eq(map_remove(&map, 0, first), first);
	ck_assert_ptr_null(map_find(&map, 0, same_string, "a"));
	ck_assert_ptr_eq(map_get(&map, 0), second);
}

TEST(every_byte_counts_in_a_hash)
{
	uint8_t bytes[19] = { 0 };
	uint64_t plain = hash_bytes(bytes, sizeof(bytes));

	for (size_t i = 0; i < sizeof(bytes); i++) {
		ck_assert_uint_ne(hash_bytes(bytes, i), plain);
		bytes[i] = 1;
		ck_assert_uint_ne(hash_bytes(bytes, sizeof(bytes)), plain);
		bytes[i] = 0;
	}
}

TEST(printing_into_a_buffer_crosses_every_capacity)
{
	for (int width = 1; width < 300; width++) {
		AUTO_BUFFER struct buffer text = { 0 };

		buffer_add_string(&text, "<");
		buffer_printf(&text, "%*d", width, 7);
		ck_assert_uint_eq(strlen(buffer_string(&text)), width + 1);
		ck_assert_int_eq(vec_last(&text), '7');
	}
}

TEST(varints_survive_at_every_width)
{
	for (unsigned bit = 0; bit < 64; bit++) {
		AUTO_BUFFER struct buffer bytes = { 0 };
		uint64_t power = UINT64_C(1) << bit;

		buffer_add_varint(&bytes, power);
		buffer_add_varint(&bytes, power | (power - 1));

		struct cursor cursor = cursor_over(bytes.items, bytes.count);

		ck_assert_uint_eq(cursor_varint(&cursor), power);
		ck_assert_uint_eq(cursor_varint(&cursor), power | (power - 1));
		ck_assert(!cursor.failed && !cursor_left(&cursor));
	}
}

TEST(a_cursor_fails_instead_of_overrunning)
{
	struct cursor cut = cursor_over("\x80", 1), empty = cursor_over(NULL, 0);
	struct cursor wide = cursor_over("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10);
	struct cursor sized = cursor_over("\5abc", 4), bounded = cursor_over("\5\1", 2);
	struct cursor fixed = cursor_over("\1\2\3", 3);

	cursor_varint(&cut);
	ck_assert(cut.failed);
	ck_assert(!cursor_byte(&empty) && empty.failed);
	ck_assert(!cursor_varint(&wide) && wide.failed);
	ck_assert(cursor_sized(&sized).failed && sized.failed);
	ck_assert(!cursor_bounded(&bounded, 4) && !cursor_byte(&bounded) && bounded.failed);
	ck_assert_uint_eq(cursor_fixed(&fixed, 2), 0x201);
	cursor_fixed(&fixed, 2);
	ck_assert(fixed.failed);
}
