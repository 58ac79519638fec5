package tests

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare"
)

// BenchmarkCompare measures comparisons of 200 and 2,000 requests against one of a single request, which is mostly start and removal.
// Waiting for the scheduler's own pass, once a second, would take over half an hour.
func BenchmarkCompare(b *testing.B) {
	ctx, cancel := context.WithTimeout(b.Context(), 30*time.Minute)
	defer cancel()
	before, err := lab.LoadConfig("../examples/compare/old.yaml")
	require.NoError(b, err)
	after, err := lab.LoadConfig("../examples/compare/new.yaml")
	require.NoError(b, err)
	_, err = lab.BuildImage(ctx, before)
	require.NoError(b, err)

	// Of each five, one is refused, and one waits in the new lab.
	var requests []compare.Request
	for i := range 2000 {
		option := []string{"--ntasks=1", "--ntasks=4", "--mem=2G", "--ntasks=6", "--qos=none"}[i%5]
		requests = append(requests, compare.Request{User: []string{"alice", "bob"}[i%2], Options: []string{option, fmt.Sprint("--time=", 31+i%1400)}})
	}
	f := new(figures)
	for b.Loop() {
		for _, count := range []int{1, 200, 2000} {
			began := time.Now()
			report, err := compare.Labs(ctx, before, after, requests[:count]...)
			require.NoError(b, err)
			f.addTime(fmt.Sprint("a comparison of ", count), time.Since(began))
			require.Len(b, report.Differences(), count/5)
		}
	}
	f.print(b)
	checkRecord(b, "A comparison of 200 requests, against one", f.ratio("a comparison of 200", "a comparison of 1"))
	checkRecord(b, "A comparison of 2,000 requests, against one", f.ratio("a comparison of 2000", "a comparison of 1"))
}
