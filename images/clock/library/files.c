// The kernel stamps files with the real time. These translate a stamp by how far ahead the lab was then, which keeps files in order.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

#include "library.h"

// steps_before counts the jumps up to a real time, or up to a lab time.
static uint32_t steps_before(nanos t, bool is_lab_time) {
	uint32_t low = 0, high = page ? page->step_count : 0;
	while (low < high) {
		uint32_t middle = (low + high) / 2;
		if (page->steps[middle].real + (is_lab_time ? page->steps[middle].ahead : 0) <= t) low = middle + 1;
		else high = middle;
	}
	return low;
}

// stamp_for gives the entry of a real time, or the free one that it would get, or NULL if the table is too full.
static struct stamp *stamp_for(nanos real) {
	uint32_t first = (uint64_t)real * 0x9e3779b97f4a7c15 >> 32;
	for (uint32_t i = 0; i < 256; i++) {
		struct stamp *s = &page->stamps[(first + i) % MOST_STAMPS];
		if (!s->real || s->real == real) return s;
	}
	return NULL;
}

static struct timespec lab_stamp(struct timespec real) {
	uint32_t count = steps_before(to_nanos(real), false);
	struct stamp *s = page && page->has_stamps ? stamp_for(to_nanos(real)) : NULL;
	if (s && s->lab) return to_timespec(s->lab);
	return count ? to_timespec(to_nanos(real) + page->steps[count - 1].ahead) : real;
}

// No real time stands for one that the clock has jumped over, or may yet. That gets a real time nearby, and an entry in the table.
static bool make_real(struct timespec *t) {
	if (!page || t->tv_nsec < 0 || t->tv_nsec >= SECOND || !to_nanos(*t) || to_nanos(*t) == NEVER / 2) return true; // as UTIME_NOW and UTIME_OMIT
	nanos lab = to_nanos(*t);
	uint32_t count = steps_before(lab, true);
	nanos real = lab - (count ? page->steps[count - 1].ahead : 0);
	bool was_jumped_over = count < page->step_count && real >= page->steps[count].real;
	// A day becomes the last 9 ms before the jump, so that programs on real time see the same order.
	if (was_jumped_over) real = page->steps[count].real - 1 - (page->steps[count].real + page->steps[count].ahead - lab) / (10 * MILLISECOND);
	for (; lab > lab_time() || to_nanos(lab_stamp(to_timespec(real))) != lab; real--) {
		struct stamp *s = stamp_for(real);
		if (!s) return errno = ENOSPC, false;
		if (atomic_compare_exchange_strong(&s->real, &(nanos){0}, real)) {
			s->lab = lab;
			page->has_stamps = true;
		}
		if (s->real == real && s->lab == lab) break;
	}
	*t = to_timespec(real);
	return true;
}

#define STAT(name, parameters, arguments)         \
	int name parameters {                         \
		int result = GLIBC(name) arguments;       \
		if (result) return result;                \
		s->st_atim = lab_stamp(s->st_atim);       \
		s->st_mtim = lab_stamp(s->st_mtim);       \
		s->st_ctim = lab_stamp(s->st_ctim);       \
		return 0;                                 \
	}
#define STATS(bits)                                                                                \
	STAT(stat##bits, (const char *restrict path, struct stat##bits *restrict s), (path, s))        \
	STAT(lstat##bits, (const char *restrict path, struct stat##bits *restrict s), (path, s))       \
	STAT(fstat##bits, (int file, struct stat##bits *s), (file, s))                                 \
	STAT(fstatat##bits, (int at, const char *restrict path, struct stat##bits *restrict s, int flags), (at, path, s, flags))
STATS()
STATS(64)

// Programs that were built for a glibc before 2.33, as conda's and uv's Pythons are, call these.
#define OLD_STATS(bits)                                                                                              \
	int __xstat##bits(int, const char *path, struct stat *s) { return stat(path, s); }                               \
	int __lxstat##bits(int, const char *path, struct stat *s) { return lstat(path, s); }                             \
	int __fxstat##bits(int, int file, struct stat *s) { return fstat(file, s); }                                     \
	int __fxstatat##bits(int, int at, const char *path, struct stat *s, int flags) { return fstatat(at, path, s, flags); }
OLD_STATS()
OLD_STATS(64)

int statx(int at, const char *restrict path, int flags, unsigned mask, struct statx *restrict s) {
	int result = GLIBC(statx)(at, path, flags, mask, s);
	if (result) return result;
	struct statx_timestamp *stamps[] = {&s->stx_atime, &s->stx_btime, &s->stx_ctime, &s->stx_mtime};
	for (int i = 0; i < 4; i++) {
		struct timespec t = lab_stamp((struct timespec){stamps[i]->tv_sec, stamps[i]->tv_nsec});
		stamps[i]->tv_sec = t.tv_sec, stamps[i]->tv_nsec = t.tv_nsec;
	}
	return 0;
}

#define WITH_REAL(t, call)                                                \
	struct timespec *real = t ? (struct timespec[]){t[0], t[1]} : NULL; \
	return !t || (make_real(real) && make_real(real + 1)) ? call : -1
#define FINER(t) (t ? (struct timespec[]){{t[0].tv_sec, t[0].tv_usec * 1000}, {t[1].tv_sec, t[1].tv_usec * 1000}} : NULL)

int utimensat(int at, const char *path, const struct timespec t[2], int flags) { WITH_REAL(t, GLIBC(utimensat)(at, path, real, flags)); }
int futimens(int file, const struct timespec t[2]) { WITH_REAL(t, GLIBC(futimens)(file, real)); }
int utimes(const char *path, const struct timeval t[2]) { return utimensat(AT_FDCWD, path, FINER(t), 0); }
int lutimes(const char *path, const struct timeval t[2]) { return utimensat(AT_FDCWD, path, FINER(t), AT_SYMLINK_NOFOLLOW); }
int futimes(int file, const struct timeval t[2]) { return futimens(file, FINER(t)); }
int utime(const char *path, const struct utimbuf *t) {
	return utimensat(AT_FDCWD, path, t ? (struct timespec[]){{t->actime, 0}, {t->modtime, 0}} : NULL, 0);
}

// slurmctld saves its state at nearly every stop. That outlives any process without a wait for the disk.
int fsync(int file) { return keeps_schedule() && clock_is_moving() ? 0 : GLIBC(fsync)(file); }
