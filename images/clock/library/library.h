// The library stands in front of glibc in every process, through /etc/ld.so.preload.
#pragma once
#include <dlfcn.h>

#include "../page.h"

#pragma GCC visibility push(hidden)

// GLIBC(name) is the function that the library stands in front of.
#define GLIBC(name)                                  \
	({                                               \
		static __typeof__(name) *next;               \
		if (!next) next = dlsym(RTLD_NEXT, #name);   \
		next;                                        \
	})

extern enum program { OTHER, NODE_DAEMON, CONTROLLER, DATABASE } program;

// The timed waits of slurmctld and slurmdbd end at a jump. Those of other programs last as long as they were meant to.
static inline bool keeps_schedule(void) { return page && (program == CONTROLLER || program == DATABASE); }

static inline bool clock_is_moving(void) { return monotonic() < page->moving_until; }

nanos lab_time(void);

// own_job is 0 outside a job, and in Slurm's daemons.
uint32_t own_job(void);

// Not every call says which clock it means, but no machine has been up for 30 years.
static inline bool is_time_of_day(const struct timespec *t) { return page && t && t->tv_sec > 1000000000; }

static inline bool is_cpu_clock(clockid_t c) { return c < 0 || c == CLOCK_PROCESS_CPUTIME_ID || c == CLOCK_THREAD_CPUTIME_ID; }

// REAL gives a deadline as the kernel needs it.
#define REAL(t) (is_time_of_day(t) || ((t) && page && page->ahead && own_job()) ? (struct timespec[]){to_timespec(to_nanos(*(t)) - page->ahead)} : (t))

// announce asks the next jump to stop at the deadline.
void announce(enum wait, nanos deadline);
enum wait kind_of_wait(nanos length);

// start_waker gives a process the thread that brings its timers up to date at a jump. In a daemon that also ends the timed waits,
// and shows that it follows the clock.
void start_waker(void);
void catch_up_timers(void);
// adopt_alarm is for one that was set before the exec.
void adopt_alarm(void);

#pragma GCC visibility pop
