// The page is a file on the lab's volume that every process maps. It holds the lab's time, and what the processes wait for.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#pragma GCC visibility push(hidden)

#define FOLDER "/var/lib/slurmlab/data/clock"

typedef int64_t nanos;
#define MILLISECOND ((nanos)1000000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define NEVER INT64_MAX

// What a thread waits for decides whether the clock stops for it. Any jump past its end wakes it.
enum wait {
	SLEEP,             // a second or more, outside slurmctld and slurmdbd
	SLURM_NAP,         // less than a second: Slurm is in the middle of something
	OTHER_NAP,         // the same in any other program, or less than a minute outside a job
	CONTROLLER_PERIOD, // about a minute or more, in slurmctld
	DATABASE_PERIOD,   // the same in slurmdbd
	TICK,              // what lies between, in those two. They tick for ever, so the clock does not stop for it
};

// A tally counts threads. Each jump makes it zero, so it forgets those that were killed.
typedef _Atomic uint64_t tally;

enum { JOB_TALLIES = 1 << 14, MOST_STEPS = 1 << 16, MOST_STAMPS = 1 << 18 };

struct page {
	_Atomic nanos ahead;
	// Each waiting thread wakes when this changes, and says again what it waits for.
	_Atomic uint32_t jumps;
	_Atomic uint32_t programs_started;
	// A slurmstepd sets this as it starts, since it may come and go between two looks.
	_Atomic bool has_new_step;
	// By the monotonic clock, which stays real.
	_Atomic nanos moving_until;
	_Atomic nanos soonest[TICK];
	// Most of Slurm's naps are over by the time the lab is at rest, so those that last are counted.
	tally controllers, databases, questions, naps;
	// A replay sets this to slurmctld's period of backfill, for which the clock then stops too.
	_Atomic nanos backfill_period;

	// Between the mover's leader and its watchers.
	_Atomic uint32_t call, watchers, answers, findings;

	tally asleep[JOB_TALLIES];

	// From each real time on, the lab was that far ahead.
	_Atomic uint32_t step_count;
	struct step { nanos real, ahead; } steps[MOST_STEPS];
	// A hash table of the times that programs have given to files, where the steps cannot tell them.
	_Atomic bool has_stamps;
	struct stamp { _Atomic nanos real, lab; } stamps[MOST_STAMPS];
};

// It is NULL in a process that keeps the real time.
extern struct page *page;

// map_page returns the open file, or -1.
int map_page(const char *path);

// to_nanos gives NEVER / 2 at most, so that sums do not overflow.
nanos to_nanos(struct timespec);
struct timespec to_timespec(nanos);
nanos monotonic(void);

// await_change returns 0 or an errno. It may return early.
int await_change(_Atomic uint32_t *word, uint32_t from, nanos limit);
void wake_all(_Atomic uint32_t *word);

// add_to does nothing if the clock has jumped since the count of jumps was that.
void add_to(tally *, uint32_t jumps, int amount);
uint32_t count_of(tally *);

// read_text reads the start of a file, and gives "" if it cannot.
__attribute__((format(printf, 3, 4))) char *read_text(char *text, size_t size, const char *path_format, ...);
// number_at reads digits. The C library's own function would tie the library to glibc 2.38.
int64_t number_at(const char *);
// job_of gives the job whose slurmstepd is that process or an ancestor.
uint32_t job_of(pid_t, uint32_t otherwise);

#pragma GCC visibility pop
