// Reading the time.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <unistd.h>

#include "library.h"

enum program program;

// Until the constructor has run it is NULL: dlsym allocates, and an allocator may read the time.
static __typeof__(clock_gettime) *read_clock;

static bool is_named(const char *name) { return !strcmp(program_invocation_short_name, name); }

__attribute__((constructor)) static void join_clock(void) {
	int before = errno;
	read_clock = GLIBC(clock_gettime);
	if (is_named("slurmctld")) program = CONTROLLER;
	if (is_named("slurmdbd")) program = DATABASE;
	if (is_named("slurmd") || is_named("slurmstepd")) program = NODE_DAEMON;
	// On real time, no credential expires on its way, and no connection times out.
	bool keeps_real_time = is_named("munged") || is_named("mariadbd") || !strncmp(program_invocation_short_name, "sshd", 4);
	int file = keeps_real_time || getenv("SLURMLAB_REAL_TIME") ? -1 : map_page(FOLDER "/page");
	if (file >= 0) {
		close(file);
		page->programs_started++;
		if (is_named("slurmstepd")) page->has_new_step = true;
		adopt_alarm();
	}
	errno = before;
}

uint32_t own_job(void) {
	static int64_t job = -1;
	if (!page || program != OTHER) return 0;
	if (job < 0) job = job_of(getpid(), number_at(getenv("SLURM_JOB_ID") ?: ""));
	return job;
}

// In a job the monotonic clocks jump too, or a loop that sleeps until so many seconds have passed would never end.
int clock_gettime(clockid_t clock, struct timespec *now) {
	int result = read_clock ? read_clock(clock, now) : syscall(SYS_clock_gettime, clock, now);
	if (!page || result || !page->ahead || is_cpu_clock(clock)) return result;
	if (is_time_of_day(now) || own_job()) *now = to_timespec(to_nanos(*now) + page->ahead);
	return 0;
}

nanos lab_time(void) {
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return to_nanos(now);
}

time_t time(time_t *copy) {
	time_t now = lab_time() / SECOND;
	if (copy) *copy = now;
	return now;
}

int gettimeofday(struct timeval *restrict now, void *restrict zone) {
	nanos t = lab_time();
	if (now) *now = (struct timeval){t / SECOND, t % SECOND / 1000};
	if (zone) memset(zone, 0, sizeof(struct timezone));
	return 0;
}

int timespec_get(struct timespec *now, int base) {
	return base == TIME_UTC && !clock_gettime(CLOCK_REALTIME, now) ? base : GLIBC(timespec_get)(now, base);
}

// Slurm takes the uptime from the time to learn when a node booted, and would see a reboot in each jump.
int sysinfo(struct sysinfo *info) {
	int result = syscall(SYS_sysinfo, info);
	if (page && !result) info->uptime += page->ahead / SECOND;
	return result;
}
