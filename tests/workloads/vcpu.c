// SPDX-License-Identifier: GPL-2.0-or-later
/* vcpu MS: runs a KVM guest that does nothing but spin, for MS of CPU time. x86-64 only. */
#include <fcntl.h>
#include <linux/kvm.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#define PAGE 4096
#define RESET_PAGE 0xfffff000
#define RESET_OFFSET 0xff0

static void stop(int number)
{
	_exit(number != SIGPROF);
}

int main(int count, char **words)
{
	static const unsigned char jump_to_self[] = { 0xeb, 0xfe };
	long ms = count == 2 ? strtol(words[1], NULL, 10) : 0;
	char *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int machine = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);
	struct kvm_userspace_memory_region region = { .guest_phys_addr = RESET_PAGE,
						      .memory_size = PAGE,
						      .userspace_addr = (unsigned long)memory };
	struct itimerval limit = { .it_value = { ms / 1000, ms % 1000 * 1000 } };

	if (ms > 0 && memory != MAP_FAILED &&
	    !ioctl(machine, KVM_SET_USER_MEMORY_REGION, &region)) {
		memcpy(memory + RESET_OFFSET, jump_to_self, sizeof(jump_to_self));
		signal(SIGPROF, stop);
		setitimer(ITIMER_PROF, &limit, NULL);
		ioctl(ioctl(machine, KVM_CREATE_VCPU, 0), KVM_RUN, 0);
	}
	perror("vcpu");
	return 1;
}
