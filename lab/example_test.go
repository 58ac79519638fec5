package lab_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/slurmlab/slurmlab/lab"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleStart() {
	ctx := context.Background()
	c := must(lab.Start(ctx, lab.Config{Nodes: []lab.NodeGroup{{Name: "gpu", Count: 2, GPUs: lab.GPUs{"a100": 4}}}}))
	defer func() { _ = c.Close() }()

	fmt.Println(must(c.Srun(ctx, "--nodes=2", "--gres=gpu:1", "hostname")))
}

func ExampleUp() {
	ctx := context.Background()
	c, err := lab.Up(ctx, "demo", lab.Config{})
	if errors.Is(err, lab.ErrExists) {
		c = must(lab.Attach(ctx, "demo"))
		_, err = c.Repair(ctx)
	}
	if err != nil {
		log.Fatal(err)
	}
	_ = c.Close() // The lab stays until lab.Down.
}

func ExampleCluster_Submit() {
	ctx := context.Background()
	c := must(lab.Attach(ctx, "demo"))

	job := must(c.As("bob").Submit(ctx, "echo hello", "--time=5"))
	record := must(job.WaitRecord(ctx))
	fmt.Println(record.State, must(job.Output(ctx)))
}

func ExampleCluster_Apply() {
	ctx := context.Background()
	c := must(lab.Attach(ctx, "demo"))

	cfg := c.Config()
	cfg.Conf.Slurm = lab.Settings{"EnforcePartLimits": {"ALL"}}
	fmt.Println(must(c.Apply(ctx, cfg)))
}

func ExampleCluster_Reset() {
	ctx := context.Background()
	c := must(lab.Attach(ctx, "demo"))

	if err := c.Reset(ctx, c.Config()); err != nil {
		log.Fatal(err)
	}
}

func ExampleContainer_Kill() {
	ctx := context.Background()
	c := must(lab.Attach(ctx, "demo"))

	node := c.Container("node1")
	if err := errors.Join(node.Kill(ctx), c.WaitNode(ctx, "node1", lab.NodeDown), node.Start(ctx)); err != nil {
		log.Fatal(err)
	}
}

func ExampleParseGPUs() {
	gpus := must(lab.ParseGPUs("t4:1,a100:2"))
	fmt.Println(gpus["a100"], gpus)
	// Output: 2 a100:2,t4:1
}
