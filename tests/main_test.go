// Package tests holds scenarios against real clusters, through the public API alone.
package tests

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more can run than there are CPUs; labtest bounds the labs. -parallel still overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(2*runtime.NumCPU()+1)); err != nil {
		panic(err)
	}
	// Under nohup or "&" the tests' commands would inherit these as ignored. A caught signal is reset at exec.
	for _, each := range []os.Signal{syscall.SIGHUP, os.Interrupt} {
		if signal.Ignored(each) {
			signal.Notify(make(chan os.Signal, 1), each)
		}
	}
	code := labtest.Main(m)
	if shared.lab != nil {
		if err := shared.lab.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// newLab gives a test its cluster, and a context that keeps one stuck wait from using up the whole run's time.
func newLab(t *testing.T, cfg lab.Config, requirements ...labtest.Requirement) (*lab.Cluster, context.Context) {
	t.Helper()
	c := labtest.New(t, laidOut(cfg), requirements...)
	return c, limited(t)
}

// newCompactLab is newLab for a test whose subject is not the layout.
func newCompactLab(t *testing.T, cfg lab.Config, requirements ...labtest.Requirement) (*lab.Cluster, context.Context) {
	t.Helper()
	return newLab(t, compact(cfg), requirements...)
}

var shared struct {
	sync.Mutex
	lab *lab.Cluster
}

// readOnlyLab is one lab, with Slurm's own timers, for all the tests that change nothing in it.
func readOnlyLab(t *testing.T) (*lab.Cluster, context.Context) {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.lab == nil {
		c, err := lab.Start(labtest.Context(t), compact(lab.Config{StockTimers: true, Nodes: smallestLab.Nodes}))
		require.NoError(t, err)
		shared.lab = c
	}
	c, ctx := shared.lab, limited(t)
	t.Cleanup(func() { require.NoError(t, c.Health(ctx)) })
	return c, ctx
}

// limited is the test's context, for at most 10 minutes from now.
func limited(t *testing.T) context.Context {
	scale, err := strconv.ParseFloat(os.Getenv("SLURMLAB_TIME_SCALE"), 64)
	if err != nil {
		scale = 1
	}
	ctx, cancel := context.WithTimeout(labtest.Context(t), time.Duration(scale*float64(10*time.Minute)))
	t.Cleanup(cancel)
	return ctx
}

// submit submits a batch job that must be accepted.
func submit(t *testing.T, ctx context.Context, c *lab.Cluster, script string, options ...string) *lab.Job {
	t.Helper()
	job, err := c.Submit(ctx, script, options...)
	require.NoError(t, err)
	return job
}

// outputOf waits for a job to complete, and returns its output.
func outputOf(t *testing.T, ctx context.Context, job *lab.Job) string {
	t.Helper()
	require.NoError(t, job.WaitState(ctx, lab.Completed))
	output, err := job.Output(ctx)
	require.NoError(t, err)
	return output
}

// run runs a command that must succeed, and returns its output.
func run(t *testing.T, ctx context.Context, on *lab.Container, name string, args ...string) string {
	t.Helper()
	out, err := on.Run(ctx, name, args...)
	require.NoError(t, err)
	return out
}
