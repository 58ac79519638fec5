// A watcher looks at the processes of one container.
#pragma once
#include "../page.h"

enum finding {
	RAN = 1,          // a process has run since the last glance
	NODE_DAEMON_RAN = 2,
	AT_WORK = 4,      // a thread can run, or a job is not asleep
	JOBS_CHANGED = 8, // a step has begun or ended
	HAS_JOBS = 16,
};

// start_watching takes the IDs of the jobs not to wait for. 0 stands for all that is neither a job nor a daemon.
void start_watching(char **passed_over);

// A glance is cheap, but misses a thread that has been woken and has yet to run. A look sees that too.
unsigned glance(void);
unsigned look(void);

// report prints a line for each process that is not at rest: "job ID NAME", "daemon 0 NAME" or "other 0 NAME".
void report(void);

void rest(nanos length);
