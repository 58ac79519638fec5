// Timers that send a signal, as timeout's does, go by the lab's clock in jobs, slurmctld and slurmdbd.
// The kernel keeps them, and each jump is taken off what they have left.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "library.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static timer_t timers[1024];
static size_t timer_count;
// counted is how far ahead the lab was when they last caught up.
static nanos counted;

static bool has_lab_timers(void) { return keeps_schedule() || own_job(); }

static void forget_parents_timers(void) { lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER, timer_count = 0; }

// A signal's handler may set a timer too.
static sigset_t take_lock(void) {
	static bool knows_of_forks;
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_mutex_lock(&lock);
	if (!knows_of_forks) knows_of_forks = !pthread_atfork(NULL, NULL, forget_parents_timers);
	return before;
}

static void give_lock(sigset_t before) {
	pthread_mutex_unlock(&lock);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

// shortened never gives zero, which would cancel the timer.
static struct timespec shortened(nanos left, nanos jumped) {
	left = left - jumped > 1000 ? left - jumped : 1000;
	if (!keeps_schedule()) {
		start_waker();
		announce(kind_of_wait(left), lab_time() + left);
	}
	return to_timespec(left);
}

static void catch_up(void) {
	nanos jumped = page->ahead - counted;
	counted += jumped;
	for (size_t i = 0; i < timer_count; i++) {
		struct itimerspec t;
		if (timer_gettime(timers[i], &t) || !to_nanos(t.it_value)) continue;
		t.it_value = shortened(to_nanos(t.it_value), jumped);
		if (jumped) GLIBC(timer_settime)(timers[i], 0, &t, NULL);
	}
	struct itimerval t;
	if (getitimer(ITIMER_REAL, &t) || !timerisset(&t.it_value)) return;
	struct timespec left = shortened(t.it_value.tv_sec * SECOND + t.it_value.tv_usec * 1000, jumped);
	TIMESPEC_TO_TIMEVAL(&t.it_value, &left);
	if (jumped) GLIBC(setitimer)(ITIMER_REAL, &t, NULL);
}

void catch_up_timers(void) {
	sigset_t before = take_lock();
	catch_up();
	give_lock(before);
}

void adopt_alarm(void) {
	struct itimerval t;
	counted = page->ahead;
	if (!getitimer(ITIMER_REAL, &t) && timerisset(&t.it_value) && own_job()) catch_up_timers();
}

// SET keeps an earlier jump from counting against the new time, and then announces that.
#define SET(call)                              \
	({                                         \
		bool follows = has_lab_timers();       \
		sigset_t before;                       \
		if (follows) before = take_lock(), catch_up(); \
		__auto_type result = call;             \
		int error = errno;                     \
		if (follows) catch_up(), give_lock(before); \
		errno = error;                         \
		result;                                \
	})

unsigned alarm(unsigned seconds) { return SET(GLIBC(alarm)(seconds)); }
int setitimer(__itimer_which_t which, const struct itimerval *restrict when, struct itimerval *restrict old) { return SET(GLIBC(setitimer)(which, when, old)); }

// A deadline of zero cancels a timer, so one that has long passed must not become that.
static struct itimerspec real_setting(struct itimerspec when) {
	if (!to_nanos(when.it_value)) return when;
	when.it_value = *REAL(&when.it_value);
	if (!to_nanos(when.it_value)) when.it_value.tv_nsec = 1;
	return when;
}
#define REAL_SETTING(when, is_absolute) (when && is_absolute ? (struct itimerspec[]){real_setting(*when)} : when)

int timer_settime(timer_t id, int flags, const struct itimerspec *restrict when, struct itimerspec *restrict old) {
	return SET(GLIBC(timer_settime)(id, flags, REAL_SETTING(when, flags & TIMER_ABSTIME), old));
}

// A job that waits for this one is at work.
int timerfd_settime(int file, int flags, const struct itimerspec *when, struct itimerspec *old) {
	return GLIBC(timerfd_settime)(file, flags, REAL_SETTING(when, flags & TFD_TIMER_ABSTIME), old);
}

int timer_create(clockid_t clock, struct sigevent *restrict event, timer_t *restrict id) {
	if (is_cpu_clock(clock) || !has_lab_timers()) return GLIBC(timer_create)(clock, event, id);
	sigset_t before = take_lock();
	int result = timer_count < sizeof timers / sizeof *timers ? GLIBC(timer_create)(clock, event, id) : (errno = EAGAIN, -1);
	if (!result) timers[timer_count++] = *id;
	give_lock(before);
	return result;
}

int timer_delete(timer_t id) {
	sigset_t before = take_lock();
	for (size_t i = 0; i < timer_count; i++) {
		if (timers[i] == id) timers[i] = timers[--timer_count];
	}
	give_lock(before);
	return GLIBC(timer_delete)(id);
}
