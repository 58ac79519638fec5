//go:build soak

package tests

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

var soakMoments = flag.Int("moments", 20, "at how many moments TestSoakInterrupts kills each command")

// A changingCommand is one to kill. before takes the lab to where the command starts from, and must work from its end.
type changingCommand struct {
	name         string
	before, args []string
	// done is what a second run says if the first had ended when it was killed.
	done string
}

var addresses = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+`)

// stateOf is what must not depend on whether a command was interrupted.
func stateOf(t *testing.T, ctx context.Context, name string) map[string]string {
	c, err := lab.Attach(ctx, name)
	if err != nil {
		require.ErrorIs(t, err, lab.ErrNoLab)
		return map[string]string{"parts": fmt.Sprint(partsLabelled(t, "slurmlab.lab="+name))}
	}
	defer func() { require.NoError(t, c.Close()) }()
	require.NoError(t, c.Health(ctx))
	seen := visibleState(t, ctx, c)
	for host, text := range seen {
		seen[host] = addresses.ReplaceAllString(text, "ADDRESS") // Each `up` takes another subnet.
	}
	seen["config"] = fmt.Sprint(c.Config())
	seen["in force"] = run(t, ctx, c.Login(), "sh", "-c", "scontrol show config | grep MaxJobCount")
	seen["parts"] = fmt.Sprint(len(partsLabelled(t, "slurmlab.lab="+name)))
	return seen
}

func TestSoakInterrupts(t *testing.T) {
	afterImage(t)
	small := labYAML(t, "nodes: [{name: gpu, gpus: 2}, {name: old}]")
	large := labYAML(t, "users: [alice, carol]\nconf: {slurm: {MaxJobCount: 77}}\nnodes: [{name: gpu, gpus: 2}, {name: new}]")
	add, remove := []string{"node", "add", "extra"}, []string{"node", "rm", "extra"}
	take, give := []string{"node", "take-gpu", "gpu1", "0"}, []string{"node", "return-gpu", "gpu1", "0"}
	seed := *soakSeed
	if seed == 0 {
		seed = rand.Uint64()
	}
	for i, command := range []changingCommand{
		{name: "apply", before: []string{"reset", "-f", small}, args: []string{"apply", "-f", large}},
		{name: "reset", before: []string{"reset", "-f", small}, args: []string{"reset", "-f", large}},
		{name: "add", before: remove, args: add, done: "has a host extra already"},
		{name: "rm", before: add, args: remove, done: "no such node"},
		{name: "take-gpu", before: give, args: take},
		{name: "return-gpu", before: take, args: give},
		{name: "up", before: []string{"down"}, args: []string{"up", "-f", small}},
		{name: "down", before: []string{"up", "-f", small}, args: []string{"down"}},
	} {
		t.Run(command.name, func(t *testing.T) {
			interruptAtMoments(t, command, small, seed, rand.New(rand.NewPCG(seed, uint64(i))))
		})
	}
}

func interruptAtMoments(t *testing.T, command changingCommand, yaml string, seed uint64, random *rand.Rand) {
	name, ctx := labName(t), limited(t)
	on := func(args []string) []string { return append(args[:len(args):len(args)], "--name", name) }
	slurmlab(t, ctx, on([]string{"up", "-f", yaml})...)
	finish(t, slurmlabCommand(t, ctx, on(command.before)...)) // The lab may be there already.
	began := time.Now()
	slurmlab(t, ctx, on(command.args)...)
	life, want := time.Since(began), stateOf(t, ctx, name)

	killed, unequal := 0, 0
	for killed < *soakMoments {
		moment := time.Duration(random.Float64() * float64(life)).Round(time.Millisecond)
		passed := t.Run(moment.String(), func(t *testing.T) {
			ctx := limited(t)
			slurmlab(t, ctx, on(command.before)...)
			victim := slurmlabCommand(t, ctx, on(command.args)...)
			require.NoError(t, victim.Start())
			killer := time.AfterFunc(moment, func() { _ = victim.Process.Kill() })
			began := time.Now()
			err := victim.Wait()
			if killer.Stop(); err != nil {
				require.EqualError(t, err, "signal: killed")
				killed++
			} else {
				life = time.Since(began) // It was quicker this time.
			}
			if again := finish(t, slurmlabCommand(t, ctx, on(command.args)...)); again.code != 0 {
				require.NotEmpty(t, command.done, again.stderr)
				require.Contains(t, again.stderr, command.done)
			}
			assert.Equal(t, want, stateOf(t, ctx, name))
		})
		if !passed {
			unequal++
			break // The next moment would start from a lab that is wrong already.
		}
	}
	fmt.Printf("soak: %s, killed at %d moments of its %.1f s (-seed %d) and run again: %d labs differed\n",
		command.name, killed, life.Seconds(), seed, unequal)
}
