// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * renamer N [PID]: stops its parent, or PID, takes N names in turn, and lets it go on. That makes
 * exactly N events while a recorder is stopped. It then waits for the recorder to catch up.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	pid_t recorder = argc > 2 ? (pid_t)strtol(argv[2], NULL, 10) : getppid();
	char name[32];

	if (recorder <= 1 || kill(recorder, SIGSTOP))
		return 1;
	usleep(100000);
	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "name%ld", i);
		prctl(PR_SET_NAME, name);
	}
	kill(recorder, SIGCONT);
	sleep(1);
	/* A name that was lost would be recorded again with the next event. */
	prctl(PR_SET_NAME, "renamer");
	return 0;
}
