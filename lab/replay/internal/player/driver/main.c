// driver ORIGIN CLOCK-PROGRAM
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "driver.h"

enum {
	// Fair-share usage is added up at a stop.
	LONGEST_WHILE_RUNNING = 5 * 60,
	// When nothing has run for this long, only the passing of time can start a job, and the hops grow.
	STALL = 10 * 60,
	PATIENCE = 7 * 24 * 60 * 60,
};

time_t origin;
static char *some_node;
static FILE *clock_mover;
static clockid_t controller_cpu;
static long stops;

// The main scheduler runs at a tick of slurmctld: each period, and when it has been asked to and the delay since its last run is over.
// The clock does not stop for ticks, so this follows along to know which of them matter.
static struct {
	time_t period, delay, last_full, last;
	bool asked;
} scheduler;

static time_t option(const char *list, const char *name, time_t usual) {
	const char *found = list ? strcasestr(list, name) : NULL;
	time_t value = found ? atol(found + strlen(name)) : -1;
	return value < 0 ? usual : value;
}

static void start_clock(const char *program, time_t backfill_period) {
	int ends[2];
	char period[32];
	snprintf(period, sizeof period, "%ld", backfill_period);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) fail("socketpair: %m");
	if (!fork()) {
		dup2(ends[1], STDIN_FILENO), dup2(ends[1], STDOUT_FILENO);
		execl(program, program, "hops", period, NULL);
		fail("%s: %m", program);
	}
	close(ends[1]);
	clock_mover = fdopen(ends[0], "r");
}

static void learn_site(const char *clock_program) {
	slurm_conf_t *conf;
	node_info_msg_t *nodes;
	if (slurm_load_ctl_conf(0, &conf) || slurm_load_node(0, &nodes, SHOW_ALL)) fail("ask slurmctld: %s", slurm_strerror(errno));
	scheduler.period = most(option(conf->sched_params, "sched_interval=", 60), 1);
	scheduler.delay = option(conf->sched_params, "batch_sched_delay=", 3);
	requeue_delay = option(conf->sched_params, "requeue_delay=", option(conf->authinfo, "cred_expire=", 120));
	start_clock(clock_program, most(option(conf->sched_params, "bf_interval=", 30), 1));
	follow_log(conf->slurmctld_logfile);
	pid_t controller;
	FILE *pid_file = fopen(conf->slurmctld_pidfile, "r");
	if (!pid_file || fscanf(pid_file, "%d", &controller) != 1 || clock_getcpuclockid(controller, &controller_cpu)) fail("slurmctld does not run");
	long cpus = 0, unusable = 0;
	for (node_info_t *n = nodes->node_array; n < nodes->node_array + nodes->record_count; n++) {
		if (!n->name || !strcmp(n->name, "slurmlab-answerer1")) continue;
		some_node = n->name;
		if (n->node_state & NODE_STATE_EXTERNAL && !(n->node_state & NODE_STATE_DRAIN) && (n->node_state & NODE_STATE_BASE) == NODE_STATE_IDLE) cpus += n->cpus_efctv;
		else unusable++;
	}
	printf("site\t%ld\t%ld\n", cpus, unusable);
}

// hop returns when slurmctld is at rest at that time, or at the end of one of its periods before that.
static void hop(time_t to, bool for_periods, bool has_acted) {
	char answer[64];
	dprintf(fileno(clock_mover), "%ld %d %d\n", to, for_periods, has_acted);
	if (!fgets(answer, sizeof answer, clock_mover)) fail("the clock has stopped");
	time_t landed = atol(answer), now = time(NULL);
	stops++;
	if (landed - scheduler.last_full >= scheduler.period) scheduler.last_full = now;
	else if (!scheduler.asked || landed - scheduler.last < scheduler.delay) return;
	scheduler.last = now, scheduler.asked = false;
}

// A real job's end asks for the scheduler, through its nodes. An update that changes nothing does so too.
static void ask_for_scheduler(void) {
	update_node_msg_t update;
	slurm_init_update_node_msg(&update);
	update.node_names = some_node;
	if (slurm_update_node(&update)) fail("ask for the scheduler: %s", slurm_strerror(errno));
	scheduler.asked = true;
}

// next_reservation_edge gives the next time at which one begins or ends.
static time_t next_reservation_edge(time_t now) {
	static time_t edge;
	reserve_info_msg_t *all;
	if (edge > now) return edge;
	if (slurm_load_reservations(0, &all)) fail("ask for the reservations: %s", slurm_strerror(errno));
	edge = NEVER;
	for (reserve_info_t *r = all->reservation_array; r < all->reservation_array + all->record_count; r++) {
		// One that repeats moves on soon after its end.
		if (r->end_time > now - 120) edge = least(edge, r->start_time > now ? r->start_time : r->end_time > now ? r->end_time : now + 30);
	}
	slurm_free_reservation_info_msg(all);
	return edge;
}

// next_stop stops for the site's periods only while a job waits, or is about to.
static time_t next_stop(time_t now, struct outlook o, time_t arrival, time_t idle, bool *for_periods) {
	time_t next = least(least(o.next_end, arrival), next_reservation_edge(now)), full = scheduler.last_full + scheduler.period;
	if (scheduler.asked && o.waiting) next = least(next, most(now + 1, scheduler.last + scheduler.delay));
	*for_periods = (o.waiting && (o.running || idle < STALL)) || arrival - now <= scheduler.period;
	if (*for_periods) return least(next, full);
	if (o.running) next = least(next, now + LONGEST_WHILE_RUNNING);
	else if (o.waiting) next = least(next, now + idle / 16);
	// Every period would end at the very moment of an arrival after a long hop, and the job would have to wait for the next.
	return next == arrival ? arrival - 1 - (arrival - 1 - scheduler.last_full) % scheduler.period : next;
}

static long milliseconds(clockid_t clock) {
	struct timespec now = {0};
	clock_gettime(clock, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void tell_progress(time_t now) {
	static long last;
	if (milliseconds(CLOCK_MONOTONIC) - last < 250) return;
	last = milliseconds(CLOCK_MONOTONIC);
	tell("time", NULL, now, "", "");
	fflush(stdout);
}

int main(int count, char **words) {
	if (count != 3) fail("driver ORIGIN CLOCK-PROGRAM");
	origin = atol(words[1]);
	if (time(NULL) > origin - 1800) fail("the engine's clock is hours ahead of this machine's");
	slurm_init(NULL);
	learn_site(words[2]);
	catch_messages();
	// This puts the periods in the same step in every run.
	for (time_t now, start = origin - 610; (now = time(NULL)) < start;) hop(least(start, next_reservation_edge(now)), false, true);

	long began = milliseconds(CLOCK_MONOTONIC), cpu_before = milliseconds(controller_cpu), late = 0;
	struct request *next = next_request();
	for (time_t last_change = origin;;) {
		bool freed = false, changed = observe(&freed), submitted = false, for_periods;
		time_t now = time(NULL);
		freed |= attend(now);
		for (; next && next->submit <= now; next = next_request()) late += time(NULL) - next->submit, enqueue(next), submitted = true;
		if (changed || freed || submitted) last_change = now;

		struct outlook o = outlook(now);
		time_t arrival = least(next ? next->submit : NEVER, o.next_release);
		if (arrival == NEVER && o.next_end == NEVER && (!o.waiting || now - last_change > PATIENCE)) break;
		scheduler.asked |= submitted;
		if (freed && o.waiting && !submitted) ask_for_scheduler();
		tell_progress(now);
		time_t to = next_stop(now, o, arrival, now - last_change, &for_periods);
		hop(most(to, now + 1), for_periods, freed || submitted);
	}
	give_up();
	struct rusage used;
	getrusage(RUSAGE_SELF, &used);
	tell("time", NULL, time(NULL), "", "");
	printf("done\t%ld\t%ld\t%ld\t%ld\t%ld\n", stops, used.ru_maxrss, milliseconds(CLOCK_MONOTONIC) - began, milliseconds(controller_cpu) - cpu_before, late);
}
