// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/wanted_texts.h"

#include "base/alloc.h"

#define WANTED_MAX 256

void wanted_texts_miss(struct wanted_texts *texts, struct wanted_text text)
{
	_Atomic u64 *slot = &texts->missed[text.hash % MISSED_SLOTS];
	const u64 before = atomic_load_explicit(slot, memory_order_relaxed);

	if (before == ~text.hash)
		return;
	atomic_store_explicit(slot, before == text.hash ? ~text.hash : text.hash,
			      memory_order_relaxed);
	if (before != text.hash)
		return;
	pthread_mutex_lock(&texts->lock);
	if (texts->list.count < WANTED_MAX) {
		text.bytes = xmemdup(text.bytes, text.size_bytes);
		vec_push(&texts->list, text);
	}
	texts->has_any = true;
	pthread_mutex_unlock(&texts->lock);
}

struct wanted_list wanted_texts_take(struct wanted_texts *texts)
{
	if (LIKELY(!texts->has_any))
		return (struct wanted_list){ 0 };
	pthread_mutex_lock(&texts->lock);

	const struct wanted_list list = TAKE_LEAVING(texts->list, (struct wanted_list){ 0 });

	texts->has_any = false;
	pthread_mutex_unlock(&texts->lock);
	return list;
}

void wanted_list_release(struct wanted_list *list)
{
	vec_each(list, text)
		free((void *)text->bytes);
	vec_release(list);
}
