package slurm

import "regexp"

var failedCall = regexp.MustCompile(`^slurm_\w+ error: `)

// WithoutCall is a client's line of failure, less the name of the call that failed. One command makes several calls.
func WithoutCall(line string) string { return failedCall.ReplaceAllString(line, "") }
