// A watcher looks at the processes of one container.
#pragma once
#include "../page.h"

struct process {
	pid_t pid;
	nanos cpu;
	char name[16];
	uint32_t job;
	enum { OTHER, DAEMON, NODE_DAEMON, STEP_DAEMON } role;
	// threads and is_settled are out of date once it has run.
	bool ran, threads_known, is_settled;
	pid_t *threads;
	size_t thread_count;
};

// In the order of their IDs, as /proc lists them.
extern struct process *processes;
extern size_t process_count;

enum finding {
	RAN = 1,          // a process has run since the last glance
	NODE_DAEMON_RAN = 2,
	AT_WORK = 4,      // a thread can run, or a job is not asleep
	JOBS_CHANGED = 8, // a step has begun or ended
	HAS_JOBS = 16,
};

// start_watching takes the IDs of the jobs not to wait for. 0 stands for all that is neither a job nor a daemon.
void start_watching(char **passed_over);

// calm waits a little for a moment in which nothing runs. A look then finds what can run, and what has run since.
unsigned calm(void);
unsigned look(void);

// report prints a line for each process that is not at rest: "job ID NAME", "daemon 0 NAME" or "other 0 NAME".
void report(void);

// waits_inside reports whether a thread of a job waits for nothing but the lab's clock and the job itself.
bool waits_inside(const struct process *, pid_t thread);

void rest(nanos length);
