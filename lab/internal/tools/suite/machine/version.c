/* Debian's Slurm calls itself "slurm-wlm", and the suite reads only "slurm". Every program loads this in place of
 * the function that prints the name. A wrapper script would not do: the suite finds a daemon by its program's path. */
#include <stdio.h>

void print_slurm_version(void)
{
	puts("slurm " VERSION);
}
