// What a job's threads wait for, as the kernel tells it. This lists the waits that only the lab's clock or the job itself can end.
// Any other, such as one for the network, a terminal or a timer in real time, is work.
#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "watch.h"

static bool begins(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

static char *file_path(char path[64], pid_t pid, int file) { return snprintf(path, 64, "/proc/%d/fd/%d", pid, file), path; }

// any_file asks about each open file of a process.
static bool any_file(pid_t pid, bool (*is_it)(const char *path, const void *), const void *argument) {
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/fd", pid);
	DIR *files = opendir(path);
	bool found = false;
	for (struct dirent *entry; files && !found && (entry = readdir(files));) {
		found = *entry->d_name != '.' && is_it(file_path(path, pid, number_at(entry->d_name)), argument);
	}
	if (files) closedir(files);
	return found;
}

static bool writes_to(const char *path, const void *argument) {
	const struct stat *pipe = argument;
	struct stat link, file;
	return !lstat(path, &link) && link.st_mode & S_IWUSR && !stat(path, &file) && file.st_ino == pipe->st_ino && file.st_dev == pipe->st_dev;
}

// leads_outside reports whether news may come through an open file from anywhere but the job.
static bool leads_outside(const char *path, const void *job) {
	char name[64] = "";
	struct stat file, link;
	if (stat(path, &file) || lstat(path, &link) || !(link.st_mode & S_IRUSR) || readlink(path, name, sizeof name - 1) < 0) return false;
	if (begins(name, "anon_inode:")) return !strstr(name, "[event") && !strstr(name, "[signalfd]") && !strstr(name, "[pidfd]");
	if (S_ISSOCK(file.st_mode)) return getxattr(path, "system.sockprotoname", name, sizeof name) < 0 || !begins(name, "UNIX");
	if (!S_ISFIFO(file.st_mode)) return S_ISCHR(file.st_mode) && strcmp(name, "/dev/null") && strcmp(name, "/dev/urandom");
	for (struct process *p = processes; p < processes + process_count; p++) {
		if (p->job == *(const uint32_t *)job && p->role == OTHER && any_file(p->pid, writes_to, &file)) return false;
	}
	return true;
}

static bool polls_inside(const struct process *p, off_t address, size_t count) {
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/mem", p->pid);
	int memory = open(path, O_RDONLY);
	bool inside = memory >= 0;
	for (struct pollfd polled; inside && count--; address += sizeof polled) {
		inside = pread(memory, &polled, sizeof polled, address) == sizeof polled && !leads_outside(file_path(path, p->pid, polled.fd), &p->job);
	}
	close(memory);
	return inside;
}

bool waits_inside(const struct process *p, pid_t thread) {
	char text[256], path[64];
	long call;
	unsigned long a[5];
	read_text(text, sizeof text, "/proc/%d/task/%d/syscall", p->pid, thread);
	if (sscanf(text, "%ld %lx %lx %lx %lx %lx", &call, a, a + 1, a + 2, a + 3, a + 4) != 6) return false;
	bool is_sleep = a[0] % 4096 == offsetof(struct page, jumps) && a[1] == FUTEX_WAIT && (uint32_t)a[2] == page->jumps;
	switch (call) {
	case SYS_wait4: case SYS_waitid: case SYS_rt_sigsuspend: return true;
	case SYS_rt_sigtimedwait: return !a[2];
	case SYS_futex: return is_sleep || !a[3];
	case SYS_restart_syscall: return is_sleep;
	case SYS_read: case SYS_readv: case SYS_recvfrom: case SYS_recvmsg: case SYS_splice:
		return !leads_outside(file_path(path, p->pid, a[0]), &p->job);
#ifdef SYS_poll
	case SYS_poll: return (int)a[2] < 0 && polls_inside(p, a[0], a[1]);
	case SYS_epoll_wait:
#endif
	case SYS_epoll_pwait: return (int)a[3] < 0 && !any_file(p->pid, leads_outside, &p->job);
	case SYS_pselect6: return !a[4] && !any_file(p->pid, leads_outside, &p->job);
	case SYS_ppoll: return !a[2] && polls_inside(p, a[0], a[1]);
	default: return false;
	}
}
