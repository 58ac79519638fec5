#include "page.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct page *page;

int map_page(const char *path) {
	int file = open(path, O_RDWR | O_CLOEXEC);
	if (file < 0) return -1;
	void *mapped = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (mapped == MAP_FAILED) {
		close(file);
		return -1;
	}
	page = mapped;
	return file;
}

nanos to_nanos(struct timespec t) {
	if (t.tv_sec >= NEVER / 2 / SECOND) return NEVER / 2;
	return t.tv_sec < 0 ? 0 : t.tv_sec * SECOND + t.tv_nsec;
}

struct timespec to_timespec(nanos t) { return t < 0 ? (struct timespec){0} : (struct timespec){t / SECOND, t % SECOND}; }

nanos monotonic(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return to_nanos(now);
}

int await_change(_Atomic uint32_t *word, uint32_t from, nanos limit) {
	struct timespec length = to_timespec(limit);
	int before = errno, result = syscall(SYS_futex, word, FUTEX_WAIT, from, &length) ? errno : 0;
	errno = before;
	return result;
}

void wake_all(_Atomic uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX); }

void add_to(tally *t, uint32_t jumps, int amount) {
	uint64_t old = *t;
	while (jumps == page->jumps && !atomic_compare_exchange_weak(t, &old, (old >> 32 == jumps ? old : (uint64_t)jumps << 32) + amount)) {}
}

uint32_t count_of(tally *t) {
	uint64_t value = *t;
	return value >> 32 == page->jumps ? (uint32_t)value : 0;
}

char *read_text(char *text, size_t size, const char *path_format, ...) {
	char path[PATH_MAX];
	va_list arguments;
	va_start(arguments, path_format);
	vsnprintf(path, sizeof path, path_format, arguments);
	va_end(arguments);
	int before = errno, file = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
	if (file >= 0) close(file);
	text[length < 0 ? 0 : length] = 0;
	errno = before;
	return text;
}

int64_t number_at(const char *text) {
	int64_t number = 0;
	for (; *text >= '0' && *text <= '9'; text++) number = 10 * number + *text - '0';
	return number;
}

uint32_t job_of(pid_t pid, uint32_t otherwise) {
	static const char title[] = "slurmstepd: [";
	char text[128];
	while (pid > 1) {
		// As in "7 (name) S 6", where 6 is the parent.
		const char *name_end = strrchr(read_text(text, sizeof text, "/proc/%d/stat", pid), ')');
		if (!name_end) return 0;
		pid_t parent = number_at(name_end + 4);
		if (strstr(text, "(slurmstepd") && !strncmp(read_text(text, sizeof text, "/proc/%d/cmdline", pid), title, strlen(title))) {
			// The extern step sleeps for as long as the job lasts, whatever that does.
			return strstr(text, ".extern") ? 0 : number_at(text + strlen(title));
		}
		pid = parent;
	}
	return otherwise;
}
