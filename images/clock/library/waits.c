// Waits with a deadline. The kernel needs that in real time, and in slurmctld and slurmdbd a jump past it must end the wait.
#include <errno.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "library.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct waiter {
	pthread_cond_t *condition;
	nanos deadline;
	enum wait kind;
	// jumps is the count at which it was last announced.
	uint32_t jumps;
	struct waiter *next;
} *waiters;
static bool has_waker;

static void announce_waiter(struct waiter *w) {
	uint32_t jumps = page->jumps;
	announce(w->kind, w->deadline);
	if (w->kind == SLURM_NAP && w->jumps != jumps) add_to(&page->naps, w->jumps = jumps, 1);
}

// wake_overdue reports whether it found any.
static bool wake_overdue(void) {
	bool found = false;
	pthread_mutex_lock(&lock);
	nanos now = lab_time();
	for (struct waiter *w = waiters; w; w = w->next) {
		if (w->deadline > now) {
			announce_waiter(w);
		} else {
			pthread_cond_broadcast(w->condition);
			found = true;
		}
	}
	pthread_mutex_unlock(&lock);
	return found;
}

static void *waker(void *unused) {
	for (;;) {
		uint32_t jumps = page->jumps;
		if (keeps_schedule()) add_to(program == CONTROLLER ? &page->controllers : &page->databases, jumps, 1);
		catch_up_timers();
		// It looks again in case a waiter had yet to begin its wait.
		await_change(&page->jumps, jumps, wake_overdue() ? 100 * MILLISECOND : NEVER);
	}
	return unused;
}

static void forget_parents_threads(void) {
	lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	waiters = NULL, has_waker = false;
}

void start_waker(void) {
	pthread_mutex_lock(&lock);
	if (!has_waker) {
		sigset_t all, before;
		pthread_t thread;
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		has_waker = !pthread_create(&thread, NULL, waker, NULL);
		pthread_sigmask(SIG_SETMASK, &before, NULL);
		pthread_atfork(NULL, NULL, forget_parents_threads);
	}
	pthread_mutex_unlock(&lock);
}

static void enter(struct waiter *w) {
	start_waker();
	pthread_mutex_lock(&lock);
	w->next = waiters, waiters = w;
	announce_waiter(w);
	pthread_mutex_unlock(&lock);
}

static void leave(void *waiter) {
	pthread_mutex_lock(&lock);
	struct waiter **link = &waiters;
	while (*link != waiter) link = &(*link)->next;
	if ((*link)->kind == SLURM_NAP) add_to(&page->naps, (*link)->jumps, -1);
	*link = (*link)->next;
	pthread_mutex_unlock(&lock);
}

// Slurm's thread for priorities adds a period to its deadline at each turn. After an idle month it would take 43,000 turns
// in one second, of which only the first finds any time to count. This moves such a deadline on to its last turn.
static void skip_missed_turns(struct timespec *deadline) {
	static __thread struct { struct timespec *deadline; time_t seconds, period; } last;
	time_t period = deadline == last.deadline ? deadline->tv_sec - last.seconds : 0, late = lab_time() / SECOND - deadline->tv_sec;
	if (period >= 60 && period == last.period && late > period) deadline->tv_sec += late / period * period;
	last.deadline = deadline, last.seconds = deadline->tv_sec, last.period = period;
}

// In a replay slurmctld would save every job at nearly every stop, which costs more than to schedule them. So its pause between saves is a real minute.
static bool has_paused_saving(pthread_mutex_t *mutex) {
	char name[16];
	if (program != CONTROLLER || !page->backfill_period || prctl(PR_GET_NAME, name) || strcmp(name, "sstate")) return false;
	pthread_mutex_unlock(mutex);
	await_change(&(_Atomic uint32_t){0}, 0, MINUTE);
	pthread_mutex_lock(mutex);
	return true;
}

// This thread of Slurm's wakes every five minutes to find the connections that have timed out. Any later stop will do for that.
static bool watches_connections(void) {
	char name[16];
	return !prctl(PR_GET_NAME, name) && !strcmp(name, "watch");
}

int pthread_cond_clockwait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex, clockid_t clock, const struct timespec *restrict deadline) {
	// After a hop of a minute, each slurmstepd makes up for 60 ticks. That needs no system call.
	if (program == NODE_DAEMON && is_time_of_day(deadline) && to_nanos(*deadline) < lab_time() - SECOND) return ETIMEDOUT;
	if (!keeps_schedule() || !is_time_of_day(deadline)) return GLIBC(pthread_cond_clockwait)(condition, mutex, clock, REAL(deadline));
	if (has_paused_saving(mutex)) return ETIMEDOUT;

	skip_missed_turns((struct timespec *)deadline);
	struct waiter w = {.condition = condition, .deadline = to_nanos(*deadline), .jumps = -1};
	w.kind = kind_of_wait(w.deadline - lab_time());
	// "Until the next second" is a tick, however soon that is.
	if (w.kind == SLURM_NAP && !deadline->tv_nsec) w.kind = TICK;
	if (watches_connections()) w.kind = TICK;
	// The time that a pass takes on this machine must not move the later ones, or no two replays would agree.
	if (w.kind == CONTROLLER_PERIOD && page->backfill_period) w.deadline -= w.deadline % SECOND;
	int result, type;
	pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
	enter(&w);
	pthread_cleanup_push(leave, &w);
	result = GLIBC(pthread_cond_clockwait)(condition, mutex, clock, REAL(deadline));
	pthread_cleanup_pop(true);
	pthread_setcanceltype(type, NULL);
	return !result && lab_time() >= w.deadline ? ETIMEDOUT : result;
}

// glibc has two versions of this, and before 2.36 dlsym finds the wrong one.
int pthread_cond_timedwait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex, const struct timespec *restrict deadline) {
	return pthread_cond_clockwait(condition, mutex, deadline->tv_sec > 1000000000 ? CLOCK_REALTIME : CLOCK_MONOTONIC, deadline);
}

// A daemon that polls one file with a limit has asked a question. The clock waits a little for the answer, and a jump uses up the limit.
int poll(struct pollfd *files, nfds_t count, int milliseconds) {
	if (!keeps_schedule() || milliseconds <= 0 || count != 1) return GLIBC(poll)(files, count, milliseconds);
	nanos deadline = lab_time() + milliseconds * MILLISECOND;
	uint32_t jumps = page->jumps;
	int ready;
	add_to(&page->questions, jumps, 1);
	do {
		int slice = clock_is_moving() ? 10 : 200;
		ready = GLIBC(poll)(files, count, milliseconds < slice ? milliseconds : slice);
	} while (!ready && (milliseconds = (deadline - lab_time()) / MILLISECOND) > 0);
	add_to(&page->questions, jumps, -1);
	return ready;
}

// Slurm writes a message in two parts, and TCP would hold the second back for 40 ms in which the lab seems at rest.
int socket(int domain, int type, int protocol) {
	int file = GLIBC(socket)(domain, type, protocol);
	bool is_tcp = (domain == AF_INET || domain == AF_INET6) && (type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) == SOCK_STREAM;
	if (file >= 0 && page && program != OTHER && is_tcp) setsockopt(file, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	return file;
}

// Rust and C++ make some of their waits with no help from glibc.
long syscall(long number, ...) {
	long a[6];
	va_list arguments;
	va_start(arguments, number);
	for (int i = 0; i < 6; i++) a[i] = va_arg(arguments, long);
	va_end(arguments);
	struct timespec *deadline = number == SYS_futex && (a[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET ? (void *)a[3] : NULL;
	return GLIBC(syscall)(number, a[0], a[1], a[2], deadline ? (long)REAL(deadline) : a[3], a[4], a[5]);
}

int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *t) { return GLIBC(pthread_timedjoin_np)(thread, result, REAL(t)); }

#define TIMED_LOCK(name, type) \
	int name(type *restrict l, const struct timespec *restrict t) { return GLIBC(name)(l, REAL(t)); }
TIMED_LOCK(sem_timedwait, sem_t)
TIMED_LOCK(pthread_mutex_timedlock, pthread_mutex_t)
TIMED_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_t)
TIMED_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_t)

#define CLOCKED_LOCK(name, type) \
	int name(type *restrict l, clockid_t c, const struct timespec *restrict t) { return GLIBC(name)(l, c, REAL(t)); }
CLOCKED_LOCK(pthread_mutex_clocklock, pthread_mutex_t)
CLOCKED_LOCK(pthread_rwlock_clockrdlock, pthread_rwlock_t)
CLOCKED_LOCK(pthread_rwlock_clockwrlock, pthread_rwlock_t)
CLOCKED_LOCK(sem_clockwait, sem_t)
