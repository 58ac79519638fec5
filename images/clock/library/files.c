// The kernel stamps files with the real time. These translate a stamp by how far ahead the lab was then, which keeps files in order.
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

static struct timespec lab_stamp(struct timespec real) {
	uint32_t count = steps_before(to_nanos(real), false);
	return count ? to_timespec(to_nanos(real) + page->steps[count - 1].ahead) : real;
}

// No real time stands for one that the clock jumped over, so that becomes the moment before the jump.
static struct timespec real_stamp(struct timespec lab) {
	if (!page || lab.tv_nsec < 0 || lab.tv_nsec >= SECOND) return lab; // UTIME_NOW and UTIME_OMIT
	uint32_t count = steps_before(to_nanos(lab), true);
	nanos real = to_nanos(lab) - (count ? page->steps[count - 1].ahead : 0);
	if (count < page->step_count && real >= page->steps[count].real) return to_timespec(page->steps[count].real - 1);
	return count ? to_timespec(real) : lab;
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

#define REAL_STAMPS(t) (t ? (struct timespec[]){real_stamp(t[0]), real_stamp(t[1])} : NULL)
#define FINER(t) (t ? (struct timespec[]){{t[0].tv_sec, t[0].tv_usec * 1000}, {t[1].tv_sec, t[1].tv_usec * 1000}} : NULL)

int utimensat(int at, const char *path, const struct timespec t[2], int flags) { return GLIBC(utimensat)(at, path, REAL_STAMPS(t), flags); }
int futimens(int file, const struct timespec t[2]) { return GLIBC(futimens)(file, REAL_STAMPS(t)); }
int utimes(const char *path, const struct timeval t[2]) { return utimensat(AT_FDCWD, path, FINER(t), 0); }
int lutimes(const char *path, const struct timeval t[2]) { return utimensat(AT_FDCWD, path, FINER(t), AT_SYMLINK_NOFOLLOW); }
int futimes(int file, const struct timeval t[2]) { return futimens(file, FINER(t)); }
int utime(const char *path, const struct utimbuf *t) {
	return utimensat(AT_FDCWD, path, t ? (struct timespec[]){{t->actime, 0}, {t->modtime, 0}} : NULL, 0);
}

// slurmctld saves its state at nearly every stop. That outlives any process without a wait for the disk.
int fsync(int file) { return keeps_schedule() && clock_is_moving() ? 0 : GLIBC(fsync)(file); }
