#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

// libslurm has these, and its header does not.
extern char *slurm_job_state_string(uint32_t);
extern const char *slurm_job_state_reason_string(int);

// slurmctld looks for jobs past their limit this often.
#define LIMIT_PERIOD 30

struct job {
	uint32_t id;
	// It is NULL once the job has ended.
	struct request *request;
	enum job_states state;
	bool held, to_requeue;
	time_t end, limit;
};

// In the order of their IDs.
static struct job *jobs;
static size_t count, room;
static FILE *controller_log;
time_t requeue_delay;

#define EACH(j) for (struct job *j = jobs; j < jobs + count; j++) if (j->request)

static int by_id(const void *id, const void *job) { return (int64_t)*(uint32_t *)id - ((struct job *)job)->id; }

static struct job *find(uint32_t id) {
	struct job *j = bsearch(&id, jobs, count, sizeof *jobs, by_id);
	return j && j->request ? j : NULL;
}

void enqueue(struct request *r) {
	uint32_t id = submit(r);
	if (!id) return free_request(r);
	if (count && id <= jobs[count - 1].id) fail("Slurm's job IDs have begun again");
	if (count == room && !(jobs = reallocarray(jobs, room = 2 * room + 64, sizeof *jobs))) fail("no memory");
	jobs[count++] = (struct job){id, r, JOB_PENDING, .held = r->eligible > r->submit};
}

static void forget(struct job *j) { free_request(j->request), j->request = NULL; }

// load's result holds until the next call.
static slurm_job_info_t *load(const struct job *j) {
	static job_info_msg_t *last;
	if (last) slurm_free_job_info_msg(last);
	if (slurm_load_job(&last, j->id, SHOW_ALL) || !last->record_count) fail("ask for the job %u: %s", j->id, slurm_strerror(errno));
	return last->job_array;
}

static const char *reason_of(const slurm_job_info_t *info) { return info->state_reason ? slurm_job_state_reason_string(info->state_reason) : ""; }

void follow_log(const char *path) {
	if (!(controller_log = fopen(path, "r+"))) fail("%s: %m", path);
}

// Slurm cannot requeue a job that has no script. It kills that, and says so only in its log.
static void read_log(void) {
	static char *line;
	static size_t size;
	clearerr(controller_log);
	while (getline(&line, &size, controller_log) > 0) {
		const char *id = strstr(line, ": preempted JobId="), *lua = strstr(line, "error: job_submit/lua: ");
		struct job *j = id && strstr(id, " had to be killed") ? find(atol(strchr(id, '=') + 1)) : NULL;
		if (j) j->to_requeue = true;
		if (strstr(line, "error: Nodes ") && strstr(line, " not responding")) fail("Slurm has given up some nodes, so the waits would be wrong:\n%s", line);
		if (lua && strstr(lua, ".lua:")) {
			fail("job_submit.lua failed, so its rules would not hold. A replayed job has no script and no environment:\n%s", lua);
		}
	}
	if (ftell(controller_log) > 64 << 20 && !ftruncate(fileno(controller_log), 0)) rewind(controller_log);
}

static void note_start(struct job *j, const slurm_job_info_t *info) {
	char place[512];
	time_t since = most(info->start_time, info->suspend_time);
	snprintf(place, sizeof place, "%u\t%s\t%s\t%s", info->num_cpus, info->account ?: "", info->partition ?: "", info->qos ?: "");
	tell(j->state == JOB_PENDING ? "start" : "resume", j->request, j->state == JOB_PENDING ? info->start_time : since, "RUNNING", place);
	j->state = JOB_RUNNING, j->held = false, j->limit = info->end_time;
	j->end = j->request->run == NEVER ? NEVER : since + j->request->run - info->pre_sus_time;
}

// note_change returns a request that is to be submitted again.
static struct request *note_change(struct job *j) {
	slurm_job_info_t *info = load(j);
	enum job_states state = info->job_state & JOB_STATE_BASE;
	if (state == JOB_PENDING || state == j->state) return NULL;
	if (state == JOB_RUNNING || (j->state == JOB_PENDING && info->nodes && *info->nodes)) note_start(j, info);
	if (state == JOB_RUNNING) return NULL;
	if (state == JOB_SUSPENDED) {
		tell("suspend", j->request, info->suspend_time, "SUSPENDED", "");
		j->state = state;
		return NULL;
	}
	struct request *r = j->request;
	if (j->to_requeue && info->requeue) {
		tell("requeue", r, info->end_time, "PENDING", "");
		r->eligible = info->end_time + requeue_delay + 1, j->request = NULL;
		return r;
	}
	tell("end", r, info->end_time, slurm_job_state_string(state), state == JOB_TIMEOUT && info->state_reason == FAIL_TIMEOUT ? "" : reason_of(info));
	forget(j);
	return NULL;
}

bool observe(bool *freed) {
	size_t kept = 0, seen = 0;
	EACH(j) jobs[kept++] = *j;
	count = kept;
	job_state_response_msg_t *all = NULL;
	if (count && slurm_load_job_state(0, NULL, &all)) fail("ask for the jobs: %s", slurm_strerror(errno));
	read_log();
	if (!all) return false;
	bool changed = false;
	for (job_state_response_job_t *known = all->jobs; known < all->jobs + all->jobs_count; known++) {
		struct job *j = find(known->job_id);
		seen += j != NULL;
		if (!j || (known->state & JOB_STATE_BASE) == j->state) continue;
		changed = true, *freed |= (known->state & JOB_STATE_BASE) != JOB_RUNNING;
		struct request *again = note_change(j);
		if (again) enqueue(again);
	}
	if (seen < kept) fail("Slurm has forgotten %zu jobs that had not ended", kept - seen);
	slurm_free_job_state_response_msg(all);
	return changed;
}

// has_ended is false if Slurm ended the job first, which the next look will find.
static bool has_ended(int result) {
	if (result && errno != ESLURM_ALREADY_DONE) fail("end a job: %s", slurm_strerror(errno));
	return !result;
}

static void complete(struct job *j) {
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(25, 11, 0)
	if (!has_ended(slurm_complete_job(j->id, 0))) return;
#else
	if (!has_ended(slurm_complete_job(&(slurm_step_id_t){.job_id = j->id, .step_id = NO_VAL, .step_het_comp = NO_VAL}, 0))) return;
#endif
	// Past its limit, Slurm decides what the end is called.
	if (time(NULL) > j->limit) return;
	tell("end", j->request, time(NULL), "COMPLETED", "");
	forget(j);
}

static void cancel(struct job *j) {
	const char *reason = j->state == JOB_PENDING ? reason_of(load(j)) : "";
	if (!has_ended(slurm_kill_job(j->id, SIGKILL, 0))) return;
	tell("end", j->request, time(NULL), "CANCELLED", reason);
	forget(j);
}

bool attend(time_t now) {
	bool acted = false;
	EACH(j) {
		if (j->request->cancel <= now) cancel(j);
		else if (j->state == JOB_RUNNING && j->end <= now) complete(j);
		else if (j->held && j->request->eligible <= now) j->held = false;
		else continue;
		acted = true;
	}
	return acted;
}

struct outlook outlook(time_t now) {
	struct outlook o = {.next_end = NEVER, .next_release = NEVER};
	EACH(j) {
		o.next_end = least(o.next_end, j->request->cancel);
		if (j->state == JOB_RUNNING) {
			o.running++;
			o.next_end = least(o.next_end, least(j->end, j->limit > now ? j->limit : now + LIMIT_PERIOD));
		} else if (j->held) {
			o.next_release = least(o.next_release, j->request->eligible);
		} else {
			o.waiting++;
		}
	}
	return o;
}

void give_up(void) {
	EACH(j) {
		slurm_job_info_t *info = load(j);
		tell("end", j->request, time(NULL), slurm_job_state_string(info->job_state & JOB_STATE_BASE), reason_of(info));
	}
}
