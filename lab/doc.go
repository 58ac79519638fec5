// Package lab starts real, disposable Slurm clusters in containers.
//
// [Start] makes a lab that belongs to the calling process. [Up] makes one with a name, which stays until [Down];
// any process can [Attach] to it. Tests should use package labtest, which adds cleanup, reuse and evidence.
//
// Each call that waits does so under its context, and says what it last saw when the context ends.
package lab
