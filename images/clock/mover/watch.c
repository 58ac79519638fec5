#include "watch.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <unistd.h>

struct process *processes;
size_t process_count;
static char **passed_over;
static DIR *proc;

void start_watching(char **jobs) {
	passed_over = jobs;
	if (!(proc = opendir("/proc"))) err(1, "/proc");
	struct rlimit files;
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

void rest(nanos length) { await_change(&(_Atomic uint32_t){0}, 0, length); }

// grown makes room for one more item in an array of count.
static void *grown(void *items, size_t count, size_t size) {
	if (count % 64 == 0 && !(items = realloc(items, (count + 64) * size))) err(1, "realloc");
	return items;
}

static pid_t next_id(DIR *folder) {
	for (struct dirent *entry; (entry = readdir(folder));) {
		if (number_at(entry->d_name)) return number_at(entry->d_name);
	}
	return 0;
}

// state_of gives a thread's letter, as ps shows it. Opening its file costs more than reading it, so that stays open.
static char state_of(pid_t pid, pid_t thread) {
	static struct { pid_t thread; int file; } open_files[2048];
	__auto_type kept = &open_files[thread % 2048];
	char text[64];
	ssize_t length = kept->thread == thread ? pread(kept->file, text, sizeof text - 1, 0) : 0;
	if (length <= 0) {
		if (kept->thread) close(kept->file);
		snprintf(text, sizeof text, "/proc/%d/task/%d/stat", pid, thread);
		kept->thread = thread, kept->file = open(text, O_RDONLY);
		length = pread(kept->file, text, sizeof text - 1, 0);
	}
	const char *name_end = length > 0 ? memrchr(text, ')', length) : NULL;
	return name_end ? name_end[2] : 'X';
}

// A process that has left its step's family, or is a child of salloc, still has this.
static uint32_t job_in_environment(pid_t pid) {
	static const char key[] = "\0SLURM_JOB_ID=";
	static char text[1 << 20];
	char path[32];
	snprintf(path, sizeof path, "/proc/%d/environ", pid);
	int file = open(path, O_RDONLY);
	ssize_t length = read(file, text + 1, sizeof text - 2);
	close(file);
	const char *found = length > 0 ? memmem(text, length + 1, key, sizeof key - 1) : NULL;
	return found ? number_at(found + sizeof key - 1) : 0;
}

static void identify(struct process *p) {
	char name[sizeof p->name];
	name[strcspn(read_text(name, sizeof name, "/proc/%d/comm", p->pid), "\n")] = 0;
	// A slurmstepd learns its job some time after its start.
	if (!strcmp(name, p->name) && (p->role != STEP_DAEMON || p->job)) return;
	strcpy(p->name, name);
	p->role = OTHER;
	for (const char **name = (const char *[]){"slurmctld", "slurmscriptd", "slurmdbd", "mariadbd", "munged", NULL}; *name; name++) {
		if (!strcmp(p->name, *name)) p->role = DAEMON;
	}
	if (!strcmp(p->name, "slurmd")) p->role = NODE_DAEMON;
	if (!strcmp(p->name, "slurmstepd")) p->role = STEP_DAEMON;
	if (!p->job && (p->role == OTHER || p->role == STEP_DAEMON)) p->job = job_of(p->pid, job_in_environment(p->pid));
}

static bool is_passed_over(const struct process *p) {
	for (char **id = passed_over; *id && p->role == OTHER; id++) {
		if (number_at(*id) == p->job) return true;
	}
	return false;
}

static bool is_job_passed_over(uint32_t job) { return is_passed_over(&(struct process){.job = job}); }

static unsigned finding_if_ran(const struct process *p) {
	return is_passed_over(p) ? 0 : p->role == NODE_DAEMON || p->role == STEP_DAEMON ? NODE_DAEMON_RAN : RAN;
}

// A glance is cheap, unless it lists the processes anew. It misses a thread that has been woken and has yet to run.
static unsigned glance(bool lists) {
	static uint64_t last_steps;
	pid_t pid, self = getpid();
	struct process *old = processes;
	size_t old_count = process_count, next_old = 0;
	uint64_t steps = 0;
	unsigned findings = 0;
	processes = NULL, process_count = 0;
	if ((lists |= !old)) rewinddir(proc);
	for (size_t i = 0; (pid = lists ? next_id(proc) : i < old_count ? old[i].pid : 0); i++) {
		// This is the clock that clock_getcpuclockid gives, without its system call.
		struct timespec cpu;
		if (pid == self || clock_gettime(~(unsigned)pid << 3 | 2, &cpu)) continue;
		for (; next_old < old_count && old[next_old].pid < pid; next_old++) findings |= finding_if_ran(&old[next_old]);
		struct process p = next_old < old_count && old[next_old].pid == pid ? old[next_old++] : (struct process){.pid = pid, .cpu = -1};
		if ((p.ran = p.cpu != to_nanos(cpu))) {
			p.cpu = to_nanos(cpu), p.threads_known = p.is_settled = false;
			if (p.role != DAEMON) identify(&p);
			findings |= finding_if_ran(&p);
		}
		if (p.role == STEP_DAEMON) steps += pid;
		processes = grown(processes, process_count, sizeof p);
		processes[process_count++] = p;
	}
	for (; next_old < old_count; next_old++) findings |= finding_if_ran(&old[next_old]);
	free(old); // The threads of those that have ended leak, for the second or two that a watcher lives.
	findings |= (steps ? HAS_JOBS : 0) | (steps != last_steps ? JOBS_CHANGED : 0);
	last_steps = steps;
	return findings;
}

unsigned calm(void) {
	unsigned changed = 0;
	for (nanos pause = 300000;; pause += pause / 2) {
		unsigned findings = glance(false);
		changed |= findings & JOBS_CHANGED;
		if (!(findings & (RAN | NODE_DAEMON_RAN)) || pause > 5 * MILLISECOND) return changed | findings;
		rest(pause);
	}
}

// A suspended job or a paused host is frozen. On cgroup v1 that looks like a wait for the disk.
static bool is_frozen(pid_t pid) {
	char cgroups[4096], state[128];
	char *v1 = strstr(read_text(cgroups, sizeof cgroups, "/proc/%d/cgroup", pid), ":freezer:"), *v2 = strstr(cgroups, "0::");
	if (v1) return strstr(read_text(state, sizeof state, "/sys/fs/cgroup/freezer%.*s/freezer.state", (int)strcspn(v1 + 9, "\n"), v1 + 9), "FROZEN");
	return v2 && strstr(read_text(state, sizeof state, "/sys/fs/cgroup%.*s/cgroup.events", (int)strcspn(v2 + 3, "\n"), v2 + 3), "frozen 1");
}

static bool is_runnable(pid_t pid, pid_t thread) {
	char state = state_of(pid, thread);
	return state == 'R' || (state == 'D' && !is_frozen(pid));
}

static pid_t runnable_thread(struct process *p) {
	if (!p->threads_known) {
		char path[32];
		snprintf(path, sizeof path, "/proc/%d/task", p->pid);
		DIR *tasks = opendir(path);
		if (!tasks) return 0;
		p->thread_count = 0, p->threads_known = true;
		for (pid_t thread; (thread = next_id(tasks));) {
			p->threads = grown(p->threads, p->thread_count, sizeof thread);
			p->threads[p->thread_count++] = thread;
		}
		closedir(tasks);
	}
	for (size_t i = 0; i < p->thread_count; i++) {
		if (is_runnable(p->pid, p->threads[i])) return p->threads[i];
	}
	return 0;
}

// A lab-sleep that began before its lab was migrated is in no tally.
static bool is_held(const struct process *p) { return !strcmp(p->name, "lab-sleep") || state_of(p->pid, p->pid) == 'T' || is_frozen(p->pid); }

// A job with no process that sleeps or is suspended waits for something else than time.
static bool is_job_asleep(uint32_t job) {
	if (count_of(&page->asleep[job % JOB_TALLIES])) return true;
	for (struct process *p = processes; p < processes + process_count; p++) {
		if (p->job == job && is_held(p)) return true;
	}
	return false;
}

// srun waits only for its step, which is watched where it runs.
static bool waits_outside(struct process *p) {
	if (p->is_settled || p->role != OTHER || !strcmp(p->name, "srun")) return false;
	for (size_t i = 0; i < p->thread_count; i++) {
		if (!waits_inside(p, p->threads[i]) && !strchr("ZX", state_of(p->pid, p->threads[i]))) return !is_held(p);
	}
	p->is_settled = true;
	return false;
}

unsigned look(void) {
	// A thread that waits for fuse-overlayfs seems asleep. This call queues behind it, so it has had its answer afterwards.
	statfs("/", &(struct statfs){0});
	for (struct process *p = processes; p < processes + process_count; p++) {
		// s6 only waits for others.
		pid_t thread = is_passed_over(p) || !strncmp(p->name, "s6-", 3) ? 0 : runnable_thread(p);
		// On a busy machine it may wait long for a CPU, and to ask after one thread is cheaper than to look again.
		for (nanos pause = 200000; thread && pause < 20 * MILLISECOND; pause += pause / 2) {
			rest(pause);
			if (!is_runnable(p->pid, thread)) break;
		}
		if (thread) return AT_WORK;
		if (p->job && !is_job_passed_over(p->job) && (waits_outside(p) || !is_job_asleep(p->job))) return AT_WORK;
	}
	return glance(true);
}

void report(void) {
	glance(true);
	rest(30 * MILLISECOND);
	glance(true);
	for (struct process *p = processes; p < processes + process_count; p++) {
		bool busy = p->ran || runnable_thread(p) || (p->job && waits_outside(p));
		if (p->job && ((busy && p->role == OTHER) || !is_job_asleep(p->job))) printf("job %u %s\n", p->job, p->name);
		else if (busy) printf("%s 0 %s\n", p->role == OTHER ? "other" : "daemon", p->name);
	}
}
