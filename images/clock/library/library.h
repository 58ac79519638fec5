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

// announce asks the next jump to stop at the deadline.
void announce(enum wait, nanos deadline);
enum wait kind_of_wait(nanos length);

// start_waker gives a daemon the thread that ends its timed waits at a jump, and shows that it follows the clock.
void start_waker(void);

#pragma GCC visibility pop
