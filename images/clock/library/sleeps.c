// Sleeps last by the lab's clock, in every program.
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "library.h"

void announce(enum wait kind, nanos deadline) {
	if (kind == TICK) return;
	nanos soonest = page->soonest[kind];
	while (deadline < soonest && !atomic_compare_exchange_weak(&page->soonest[kind], &soonest, deadline)) {}
}

// The bounds leave room for the time that has passed since the caller worked out its deadline.
enum wait kind_of_wait(nanos length) {
	if (length < 900 * MILLISECOND) return program == OTHER ? OTHER_NAP : SLURM_NAP;
	if (!keeps_schedule()) return SLEEP;
	if (program == CONTROLLER && page->backfill_period && length > page->backfill_period - 100 * MILLISECOND) return CONTROLLER_PERIOD;
	if (length < 45 * SECOND) return TICK;
	return program == CONTROLLER ? CONTROLLER_PERIOD : DATABASE_PERIOD;
}

// sleep_for returns what is left when a signal comes, or 0.
static nanos sleep_for(nanos length, enum wait kind) {
	nanos deadline = lab_time() + length;
	// The slurmdbd of 24.11 and before has no timed wait but a sleep.
	if (program == DATABASE) start_waker();
	uint32_t job = own_job();
	// A job that naps is polling for something. It does so in real time, and counts as at work.
	struct timespec nap = to_timespec(length);
	if (job && kind == OTHER_NAP) return GLIBC(clock_nanosleep)(CLOCK_MONOTONIC, 0, &nap, &nap) ? to_nanos(nap) : 0;
	tally *sleepers = job ? &page->asleep[job % JOB_TALLIES] : kind == SLURM_NAP ? &page->naps : NULL;
	// Outside a job, no time limit punishes a late end.
	if (program == OTHER && !job && length < 45 * SECOND) kind = OTHER_NAP;
	for (bool interrupted = false;;) {
		uint32_t jumps = page->jumps;
		nanos left = deadline - lab_time();
		if (left <= 0 || interrupted) return left > 0 ? left : 0;
		announce(kind, deadline);
		if (sleepers) add_to(sleepers, jumps, 1);
		// A thread can be cancelled in a sleep, and a bare system call does not allow that.
		int type;
		pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
		interrupted = await_change(&page->jumps, jumps, left) == EINTR;
		pthread_setcanceltype(type, NULL);
		if (sleepers) add_to(sleepers, jumps, -1);
	}
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *asked, struct timespec *rest) {
	bool tells_time = clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
	if (!page || !tells_time || !asked || asked->tv_sec < 0 || asked->tv_nsec < 0 || asked->tv_nsec >= SECOND || !to_nanos(*asked)) {
		return GLIBC(clock_nanosleep)(clock, flags, asked, rest);
	}
	struct timespec from = {0};
	if (flags & TIMER_ABSTIME) clock_gettime(clock, &from);
	nanos length = to_nanos(*asked) - to_nanos(from), left = sleep_for(length, kind_of_wait(length));
	if (left && rest && !(flags & TIMER_ABSTIME)) *rest = to_timespec(left);
	return left ? EINTR : 0;
}

int nanosleep(const struct timespec *length, struct timespec *rest) {
	int error = clock_nanosleep(CLOCK_REALTIME, 0, length, rest);
	if (error) errno = error;
	return error ? -1 : 0;
}

// The slurmctld of 22.05 waits out each tick in ten naps. A jump ends one, and must stand for the other nine too.
int usleep(useconds_t length) {
	static __thread int naps_jumped_over;
	if (!page || program != CONTROLLER || length != 100000) return nanosleep(&(struct timespec){length / 1000000, length % 1000000 * 1000}, NULL);
	if (naps_jumped_over > 0) return naps_jumped_over--, 0;
	nanos ahead = page->ahead;
	sleep_for(SECOND / 10, TICK);
	if (page->ahead - ahead >= SECOND) naps_jumped_over = 9;
	return 0;
}

unsigned sleep(unsigned seconds) {
	struct timespec rest = {0};
	nanosleep(&(struct timespec){seconds, 0}, &rest);
	return rest.tv_sec;
}

// "sleep infinity" comes here.
int pause(void) { return page ? nanosleep(&(struct timespec){NEVER / SECOND, 0}, NULL) : GLIBC(pause)(); }
