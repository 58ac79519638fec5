// clock moves the lab's time. docs/contributing/image-contract.md has its verbs.
// One leader hops from stop to stop. At each, it and a watcher in every other container wait until the whole lab is at rest.
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "watch.h"

// These are in real time.
#define SILENCE (5 * MINUTE)      // for a watcher to answer its leader, or the reverse
static nanos answer = 60 * MILLISECOND; // for a question of a daemon in a lab at rest
static nanos longest_rest = 10 * MILLISECOND; // between two looks
static nanos patience;            // for the lab to come to rest at one stop. A leader goes on for five times that

enum order { CALM, LOOK, END, REPORT };

static uint32_t token, watchers;
static int ahead_file;

static nanos least(nanos a, nanos b) { return a < b ? a : b; }
static nanos most(nanos a, nanos b) { return a > b ? a : b; }

static nanos real_time(clockid_t clock) {
	struct timespec now;
	syscall(SYS_clock_gettime, clock, &now);
	return to_nanos(now);
}

// A call holds the leg's token, a serial number and the order.
static unsigned call(enum order order) {
	static uint16_t serial;
	page->answers = page->findings = 0;
	page->call = token << 16 | (serial += 4) | order;
	if (watchers) wake_all(&page->call);
	nanos began = monotonic();
	for (uint32_t answers; (answers = page->answers) < watchers; await_change(&page->answers, answers, SECOND)) {
		if (monotonic() - began > SILENCE) errx(1, "%u of the lab's containers do not answer", watchers - answers);
	}
	return page->findings;
}

static void watch(void) {
	nanos heard = monotonic();
	for (uint32_t done = 0;;) {
		uint32_t now = page->call;
		if (now >> 16 != token || now == done) {
			if (monotonic() - heard > SILENCE) errx(1, "the controller's container does not answer");
			await_change(&page->call, now, SECOND);
			continue;
		}
		enum order order = now & 3;
		page->findings |= order == CALM ? calm() : order == LOOK ? look() : 0;
		if (++page->answers == page->watchers) wake_all(&page->answers);
		if (order == REPORT) report();
		if (order >= END) return;
		done = now, heard = monotonic();
	}
}

// settle reports whether the lab has come to rest: no thread could run, and none ran while that was being found out.
static bool settle(unsigned *seen) {
	nanos began = monotonic(), asked = 0;
	*seen = 0;
	for (int clean_looks = 0; monotonic() - began < patience;) {
		// The controller is the likeliest to be at work, and then the others need not be asked.
		unsigned findings = calm();
		if (watchers && !(findings & RAN)) findings |= call(CALM), findings |= calm();
		if (!(findings & RAN)) findings |= look();
		if (watchers && !(findings & (RAN | AT_WORK))) findings |= call(LOOK);
		*seen = (*seen & JOBS_CHANGED) | findings;
		nanos waited = monotonic() - began;
		// Among hundreds of steps one always ticks. Then three looks that find nothing else must do.
		bool only_ticks = findings & NODE_DAEMON_RAN && waited > 100 * MILLISECOND;
		if (findings & (RAN | AT_WORK) || (findings & NODE_DAEMON_RAN && !only_ticks)) {
			clean_looks = 0;
		} else if (!only_ticks || ++clean_looks >= 3) {
			if (!asked) asked = monotonic();
			if (!count_of(&page->questions) || monotonic() - asked > answer) return true;
		}
		rest(least(waited / 8, longest_rest));
	}
	return false;
}

// Files get the coarse time, so the steps have that too.
static void note_step(nanos real, nanos ahead) {
	uint32_t count = page->step_count;
	if (count == MOST_STEPS) {
		count /= 2;
		for (uint32_t i = 0; i < count; i++) page->steps[i] = page->steps[2 * i + 1];
	}
	if (count && page->steps[count - 1].real >= real) real = page->steps[--count].real;
	page->steps[count] = (struct step){real, ahead};
	page->step_count = count + 1;
}

// A jump of no length has every thread say anew what it waits for.
static void jump(nanos length) {
	bool unanswered = count_of(&page->questions);
	for (int kind = 0; kind < TICK; kind++) page->soonest[kind] = NEVER;
	page->moving_until = monotonic() + 2 * patience;
	if (length) {
		note_step(real_time(CLOCK_REALTIME_COARSE), page->ahead + length);
		page->ahead += length;
		char text[32];
		if (pwrite(ahead_file, text, snprintf(text, sizeof text, "+%012" PRId64, page->ahead / SECOND), 0) < 0) err(1, FOLDER "/offset");
	}
	page->jumps++;
	wake_all(&page->jumps);
	// Those who poll notice a jump within 10 ms.
	rest(unanswered ? 15 * MILLISECOND : 250000);
}

// next_hop gives the time to the soonest wait that the clock stops for, if that is less than longest.
static nanos next_hop(nanos longest, bool for_controller, bool for_database) {
	static int napped[TICK];
	nanos now = real_time(CLOCK_REALTIME) + page->ahead;
	for (int kind = 0; kind < TICK; kind++) {
		nanos soonest = page->soonest[kind];
		napped[kind] = soonest != NEVER && (kind == SLURM_NAP || kind == OTHER_NAP) ? napped[kind] + 1 : 0;
		if (soonest == NEVER || (kind == CONTROLLER_PERIOD && !for_controller) || (kind == DATABASE_PERIOD && !for_database)) continue;
		// What naps on and on is polling, and must not hold the clock to its pace.
		nanos shortest = napped[kind] ? least(20 * MILLISECOND << least(most(napped[kind] - 32, 0), 12), MINUTE) : 0;
		longest = least(longest, most(soonest - now, shortest));
	}
	return longest;
}

// lead moves the clock until it is that far ahead, or its caller should look at the lab. It returns why it could not, or NULL.
static const char *lead(nanos until, nanos stride, const char *options, bool passes_over) {
	bool has_database = strchr(options, 'd'), database_has_periods = strchr(options, 'p');
	bool ends_for_programs = strchr(options, 'o') || stride > MINUTE, notes_answers_late = strchr(options, 'a');
	nanos began = monotonic(), last_follow_up = page->ahead;
	unsigned seen;
	if (!settle(&seen)) return "busy";
	uint32_t programs = page->programs_started;
	// One thing leads to another at the daemons' next ticks, so short hops follow it: of one second, then of two.
	int follow_ups = 2;
	bool had_jobs = false, woke_sleeper = false, jobs_changed = false;
	for (nanos hop = 0, hops = 0;; hops++) {
		jump(hop);
		if (!settle(&seen)) return "busy";
		if (!count_of(&page->controllers)) return "slurmctld";
		if (has_database && !count_of(&page->databases)) return "slurmdbd";
		bool has_napped = page->soonest[SLURM_NAP] != NEVER, naps = count_of(&page->naps), has_jobs = seen & HAS_JOBS;
		if (atomic_exchange(&page->has_new_step, false) || seen & JOBS_CHANGED) follow_ups = 2, jobs_changed = true;
		if (!naps) page->soonest[SLURM_NAP] = NEVER;
		if (has_napped && notes_answers_late && !follow_ups && page->ahead - last_follow_up > MINUTE / 2) follow_ups = 1;
		had_jobs |= has_jobs;

		if (hops > 8 && monotonic() - began > 5 * patience) return NULL;
		if (hops > 0 && ((ends_for_programs && page->programs_started != programs) || (passes_over && jobs_changed))) return NULL;
		if (!naps && (page->ahead >= until || (woke_sleeper && stride > MINUTE) || (had_jobs && !has_jobs && !follow_ups))) return NULL;

		nanos longest = follow_ups ? (3 - follow_ups) * SECOND : has_jobs ? MINUTE : stride;
		hop = next_hop(least(longest, most(until - page->ahead, 0)), stride <= MINUTE, database_has_periods);
		if (follow_ups && hop == longest) follow_ups--, last_follow_up = page->ahead;
		woke_sleeper |= page->soonest[SLEEP] <= real_time(CLOCK_REALTIME) + page->ahead + hop;
		// At the end, Slurm's naps pass in real time.
		if (page->ahead >= until) rest(5 * MILLISECOND);
	}
}

// hops serves a replay's driver, on the controller. For each line "TIME PERIODS ACTED" it hops to that second, or with PERIODS to the end
// of one of slurmctld's before that. It prints where it has landed once the host is at rest, however long a pass of the scheduler takes.
static void hops(nanos backfill_period) {
	unsigned seen;
	int64_t to;
	patience = 60 * MINUTE, answer = 2 * SECOND, page->backfill_period = backfill_period;
	// A long rest would follow every pass of backfill.
	longest_rest = MILLISECOND / 4;
	start_watching((char *[]){"0", NULL});
	for (int for_periods, has_acted; scanf("%" SCNd64 " %d %d", &to, &for_periods, &has_acted) == 3; fflush(stdout)) {
		if (has_acted) settle(&seen);
		nanos now = real_time(CLOCK_REALTIME) + page->ahead;
		nanos landing = most(least(to * SECOND, for_periods ? page->soonest[CONTROLLER_PERIOD] : NEVER), now);
		// Backfill naps in the middle of a long pass.
		nanos next = landing;
		for (int naps = 0; next != NEVER && naps < 100; naps++, next = page->soonest[SLURM_NAP]) {
			jump(most(next - real_time(CLOCK_REALTIME) - page->ahead, 0));
			if (!settle(&seen) || !count_of(&page->controllers)) errx(1, "slurmctld does not come to rest, or has ended");
		}
		printf("%" PRId64 "\n", landing / SECOND);
	}
}

// make gives the lab a page, unless it has one. A migrated lab goes on from its offset.
static void make(void) {
	char text[32];
	struct stat offset;
	mkdir(FOLDER, 0755);
	umask(0);
	int file = open(FOLDER "/offset", O_RDWR | O_CREAT, 0644);
	if (file < 0 || flock(file, LOCK_EX) || fstat(file, &offset)) err(1, FOLDER "/offset");
	if (!access(FOLDER "/page", F_OK)) return;
	// Any user's process writes what it waits for.
	if (ftruncate(open(FOLDER "/page.new", O_RDWR | O_CREAT | O_TRUNC, 0666), sizeof *page) || map_page(FOLDER "/page.new") < 0) err(1, FOLDER "/page.new");
	if (offset.st_size) page->ahead = number_at(read_text(text, sizeof text, FOLDER "/offset") + 1) * SECOND;
	if (page->ahead) note_step(to_nanos(offset.st_mtim), page->ahead);
	if (rename(FOLDER "/page.new", FOLDER "/page")) err(1, FOLDER "/page");
}

int main(int count, char **words) {
	const char *verb = count > 1 ? words[1] : "";
	bool leads = !strcmp(verb, "lead") && count >= 8, watches = !strcmp(verb, "watch") && count >= 3;
	bool serves = !strcmp(verb, "hops") && count == 3;
	if (!strcmp(verb, "make")) return make(), 0;
	if (!leads && !watches && !serves && strcmp(verb, "ahead")) errx(1, "no verb %s", verb);
	int page_file = map_page(FOLDER "/page");
	if (page_file < 0) err(1, FOLDER "/page");
	if (leads || watches) {
		token = number_at(words[2]);
		start_watching(words + (leads ? 8 : 3));
	}
	if (watches) return watch(), 0;
	// The leader of an interrupted advance may still be under way.
	if (flock(page_file, LOCK_EX)) err(1, FOLDER "/page");
	if ((leads || serves) && (ahead_file = open(FOLDER "/offset", O_WRONLY)) < 0) err(1, FOLDER "/offset");
	if (serves) return hops(number_at(words[2]) * SECOND), 0;
	if (leads) {
		page->watchers = watchers = number_at(words[3]);
		patience = number_at(words[4]);
		const char *held = lead(number_at(words[5]), number_at(words[6]), words[7], words[8]);
		page->moving_until = 0;
		call(held || words[8] ? REPORT : END);
		if (held || words[8]) report();
		if (held) printf("held 0 %s\n", held);
	}
	printf("ahead %" PRId64 "\nnow %" PRId64 "\n", (nanos)page->ahead, real_time(CLOCK_REALTIME) + page->ahead);
	return 0;
}
