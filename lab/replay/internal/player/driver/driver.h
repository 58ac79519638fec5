// The driver submits a trace's jobs to slurmctld at their times, ends them, and moves the lab's clock from each of these to the next.
// It holds only the jobs that Slurm has. ../protocol.go describes its input and output.
#pragma once
#define SLURM_BACKWARD_COMPAT
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(25, 5, 0)
#error "replay needs Slurm 25.05 or later, whose external nodes need no slurmd"
#endif

#define NEVER ((time_t)INT64_MAX / 2)

static inline time_t least(time_t a, time_t b) { return a < b ? a : b; }
static inline time_t most(time_t a, time_t b) { return a > b ? a : b; }

// origin is the lab's time of the trace's first submission.
extern time_t origin;

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

// request.c: the input, and submission.

enum field { INDEX, SUBMIT, ELIGIBLE, RUN, CANCEL, USER, LIMIT, CPUS, NODES, MOST_NODES, MEMORY_PER_NODE, MEMORY_PER_CPU, EXCLUSIVE,
	NAME, ACCOUNT, PARTITION, QOS, FEATURES, RESERVATION, WCKEY, LICENSES, PER_NODE, FIELDS };

struct request {
	char *line, *field[FIELDS];
	// Each is NEVER if the job has none.
	time_t submit, eligible, run, cancel;
};

// next_request returns NULL at the end of the input.
struct request *next_request(void);
void free_request(struct request *);
void catch_messages(void);
// submit returns the job's ID, or reports its refusal and returns 0.
uint32_t submit(const struct request *);
// tell prints an event. The detail may be any text.
void tell(const char *event, const struct request *, time_t, const char *state, const char *detail);

// queue.c: the jobs that Slurm has.

struct outlook {
	int running, waiting;
	// A job ends or meets its limit at next_end, and one that is held is let go at next_release.
	time_t next_end, next_release;
};

extern time_t requeue_delay;

void follow_log(const char *path);
void enqueue(struct request *);
// observe learns what Slurm has done, and attend does what has come due. Each reports whether a job has begun, ended or been let go.
bool observe(bool *freed);
bool attend(time_t now);
struct outlook outlook(time_t now);
// give_up reports why each job that is left still waits.
void give_up(void);
