# shellcheck shell=bash
# A program with USDT probes and with functions whose arguments are known.

# Builds ./probed, with the compiler's options $@. `probed N` serves N requests, of which the
# third sleeps for 150 ms and the fourth fails. `probed wait` serves one for each line that it reads.
probed_build() {
	cc -g -O2 "$@" -o probed -xc - <<-'END'
		#define _SDT_HAS_SEMAPHORES 1
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>
		#include <sys/sdt.h>
		#include <unistd.h>
		#define SEMAPHORE(name) unsigned short shop_##name##_semaphore __attribute__((section(".probes")))
		SEMAPHORE(begin); SEMAPHORE(end); SEMAPHORE(odd);
		#define KEPT __attribute__((noipa))
		enum colour { RED = 1, GREEN = -2 };
		struct owner { char name[8]; short age; };
		struct item { int flag : 3, sign : 4; struct owner *owner; union { long price; char code; }; int sizes[3]; };
		/* In a page that the program itself never reads. */
		static const char cold[3 * 4096] __attribute__((aligned(4096))) = { [4096] = 'c', 'o', 'l', 'd' };
		int served;
		KEPT int inner(int id) { if (id == 2) usleep(150000); return id == 3 ? -22 : 0; }
		KEPT int serve(int id, const char *what, enum colour colour, double weight, struct item *item, char small,
			       unsigned long sixth, long seventh)
		{
			if (shop_begin_semaphore)
				DTRACE_PROBE3(shop, begin, what, id, served);
			int result = inner(id);
			served++;
			if (result == 0)
				DTRACE_PROBE(shop, end);
			return result;
		}
		int main(int argc, char **argv)
		{
			static char large[6000];
			struct owner owner = { "ada", 36 };
			struct item item = { 3, -3, &owner, { 995 }, { 1, 2, 3 } };
			char what[32];
			memset(large, 'x', sizeof(large) - 1);
			DTRACE_PROBE4(shop, odd, &cold[4096], &large[0], -7, (char *)8);
			for (int id = 0; *argv[1] == 'w' ? !!fgets(what, sizeof(what), stdin) : id < atoi(argv[1]); id++) {
				sprintf(what, "order %d", id);
				serve(id, what, id % 2 ? GREEN : RED, 1.5, &item, -1, 6, -7);
			}
			return 0;
		}
	END
}
