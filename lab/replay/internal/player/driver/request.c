#include <errno.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver.h"

static int own_errors = STDERR_FILENO;

void fail(const char *format, ...) {
	va_list arguments;
	va_start(arguments, format);
	vdprintf(own_errors, format, arguments);
	exit(1);
}

// What job_submit.lua tells the user reaches a program only on its standard error.
void catch_messages(void) {
	own_errors = dup(STDERR_FILENO);
	if (dup2(memfd_create("messages", 0), STDERR_FILENO) < 0) fail("memfd_create: %m");
}

static char *take_messages(void) {
	static char text[2048];
	ssize_t length = pread(STDERR_FILENO, text, sizeof text - 256, 0);
	text[length < 0 ? 0 : length] = 0;
	if (length > 0 && (ftruncate(STDERR_FILENO, 0) || lseek(STDERR_FILENO, 0, SEEK_SET))) fail("the messages: %m");
	return text;
}

void tell(const char *event, const struct request *r, time_t when, const char *state, const char *detail) {
	printf("%s\t%s\t%ld\t%s\t", event, r ? r->field[INDEX] : "0", when - origin, state);
	for (; detail && *detail; detail++) putchar(*detail == '\n' ? '\v' : *detail);
	putchar('\n');
}

static time_t time_of(const char *text, time_t from) { return *text == '-' ? NEVER : from + atol(text); }

struct request *next_request(void) {
	char *line = NULL;
	size_t size = 0;
	if (getline(&line, &size, stdin) < 0) fail("the trace was cut short");
	if (!strcmp(line, "end\n")) return free(line), NULL;
	struct request *r = malloc(sizeof *r);
	r->line = line;
	for (int i = 0; i < FIELDS; i++) {
		if (!(r->field[i] = strsep(&line, "\t\n"))) fail("a job has %d fields", i);
	}
	r->submit = time_of(r->field[SUBMIT], origin), r->eligible = time_of(r->field[ELIGIBLE], origin);
	r->run = time_of(r->field[RUN], 0), r->cancel = time_of(r->field[CANCEL], origin);
	return r;
}

void free_request(struct request *r) { free(r->line), free(r); }

static char *text_of(const struct request *r, enum field f) { return *r->field[f] ? r->field[f] : NULL; }
static long number_of(const struct request *r, enum field f) { return atol(r->field[f]); }

static void describe(job_desc_msg_t *d, const struct request *r) {
	slurm_init_job_desc_msg(d);
	d->bitflags |= EXTERNAL_JOB | JOB_NTASKS_SET;
	d->name = text_of(r, NAME) ?: "replayed", d->work_dir = "/shared";
	d->account = text_of(r, ACCOUNT), d->partition = text_of(r, PARTITION), d->qos = text_of(r, QOS), d->wckey = text_of(r, WCKEY);
	d->features = text_of(r, FEATURES), d->reservation = text_of(r, RESERVATION), d->licenses = text_of(r, LICENSES);
	d->tres_per_node = text_of(r, PER_NODE);
	if (r->eligible == NEVER) d->priority = 0;
	else if (r->eligible > r->submit) d->begin_time = r->eligible;
	if (number_of(r, LIMIT)) d->time_limit = number_of(r, LIMIT) < 0 ? INFINITE : number_of(r, LIMIT);

	d->min_cpus = d->num_tasks = number_of(r, CPUS);
	if (number_of(r, NODES)) d->min_nodes = number_of(r, NODES);
	if (number_of(r, MOST_NODES)) d->max_nodes = number_of(r, MOST_NODES);
	// One task, since a site may give each task a whole core.
	if (d->max_nodes == 1 && d->min_cpus < NO_VAL16) d->num_tasks = 1, d->cpus_per_task = d->min_cpus, d->bitflags |= JOB_CPUS_SET;
	if (number_of(r, MEMORY_PER_NODE)) d->pn_min_memory = number_of(r, MEMORY_PER_NODE);
	if (number_of(r, MEMORY_PER_CPU)) d->pn_min_memory = number_of(r, MEMORY_PER_CPU) | MEM_PER_CPU;
	switch (*r->field[EXCLUSIVE]) {
	case 'n': d->shared = JOB_SHARED_NONE; break;
	case 'u': d->shared = JOB_SHARED_USER; break;
	case 'm': d->shared = JOB_SHARED_MCS; break;
	case 't': d->shared = JOB_SHARED_TOPO; break;
	}
}

// These say that slurmctld was not reached, and nothing of the job.
static bool is_failure_to_ask(int error) { return (error >= 1000 && error < 2000) || (error >= 5000 && error < 7000); }

uint32_t submit(const struct request *r) {
	job_desc_msg_t d;
	submit_response_msg_t *response = NULL;
	describe(&d, r);
	struct passwd *user = getpwnam(r->field[USER]);
	if (!user) fail("the lab has no user %s", r->field[USER]);
	d.user_id = user->pw_uid, d.group_id = user->pw_gid;

	// munge vouches for the effective IDs. Slurm and job_submit.lua would let root do more.
	take_messages();
	if (setegid(d.group_id) || seteuid(d.user_id)) fail("become %s: %m", r->field[USER]);
	int error = slurm_submit_batch_job(&d, &response) ? errno ?: SLURM_ERROR : 0;
	if (seteuid(0) || setegid(0)) fail("become root: %m");

	if (is_failure_to_ask(error) || (!error && !response)) fail("submit a job: %s", slurm_strerror(error));
	if (error) {
		char *said = take_messages();
		tell("end", r, time(NULL), "REFUSED", strncat(said, slurm_strerror(error), 255));
		return 0;
	}
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(25, 11, 0)
	uint32_t id = response->job_id;
#else
	uint32_t id = response->step_id.job_id;
#endif
	slurm_free_submit_response_response_msg(response);
	return id;
}
