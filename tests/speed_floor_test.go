package tests

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab"
)

// The floor is what the engine itself needs: no lab can start or go faster than bare containers of its image.

func dockerClient(b *testing.B) *client.Client {
	docker, err := client.New(client.FromEnv)
	require.NoError(b, err)
	b.Cleanup(func() { _ = docker.Close() })
	return docker
}

// measureFloor starts n idle containers with a network and a volume, all at once, and removes them again.
func measureFloor(b *testing.B, docker *client.Client, image string, n int) (start, remove time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	name, ids := "slurmlab-floor-"+rand.Text(), make([]string, n)
	sideBySide := func(count int, do func(i int) error) error {
		var all errgroup.Group
		for i := range count {
			all.Go(func() error { return do(i) })
		}
		return all.Wait()
	}

	defer func() {
		began := time.Now()
		require.NoError(b, sideBySide(n, func(i int) (err error) {
			if ids[i] != "" {
				_, err = docker.ContainerRemove(ctx, ids[i], client.ContainerRemoveOptions{Force: true})
			}
			return err
		}))
		require.NoError(b, sideBySide(2, func(i int) (err error) {
			if i == 0 {
				_, err = docker.NetworkRemove(ctx, name, client.NetworkRemoveOptions{})
			} else {
				_, err = docker.VolumeRemove(ctx, name, client.VolumeRemoveOptions{})
			}
			return err
		}))
		remove = time.Since(began)
	}()

	began := time.Now()
	require.NoError(b, sideBySide(2, func(i int) (err error) {
		if i == 0 {
			_, err = docker.NetworkCreate(ctx, name, client.NetworkCreateOptions{})
		} else {
			_, err = docker.VolumeCreate(ctx, client.VolumeCreateOptions{Name: name})
		}
		return err
	}))
	require.NoError(b, sideBySide(n, func(i int) error {
		created, err := docker.ContainerCreate(ctx, client.ContainerCreateOptions{
			Config: &container.Config{Image: image, Entrypoint: []string{"sleep", "infinity"}, Healthcheck: &container.HealthConfig{Test: []string{"NONE"}}},
			HostConfig: &container.HostConfig{
				NetworkMode: container.NetworkMode(name),
				Mounts:      []mount.Mount{{Type: mount.TypeVolume, Source: name, Target: "/shared"}},
			},
		})
		if err != nil {
			return err
		}
		ids[i] = created.ID
		_, err = docker.ContainerStart(ctx, created.ID, client.ContainerStartOptions{})
		return err
	}))
	return time.Since(began), 0
}

// memoryOf is the containers' memory in MiB as "docker stats" counts it: their cgroups' usage, less inactive file cache.
// cached is the part of it that is file cache all the same.
func memoryOf(b *testing.B, docker *client.Client, containers []lab.ContainerInfo) (counted, cached float64) {
	// Side by side, because the engine takes a second over each.
	stats := make([]container.StatsResponse, len(containers))
	var all errgroup.Group
	for i, each := range containers {
		all.Go(func() error {
			answer, err := docker.ContainerStats(b.Context(), each.ID, client.ContainerStatsOptions{})
			if err != nil {
				return err
			}
			defer answer.Body.Close()
			return json.NewDecoder(answer.Body).Decode(&stats[i])
		})
	}
	require.NoError(b, all.Wait())
	for _, each := range stats {
		memory := each.MemoryStats
		files := func(kind string) uint64 { return max(memory.Stats["total_"+kind+"_file"], memory.Stats[kind+"_file"]) }
		counted += float64(memory.Usage-files("inactive")) / (1 << 20)
		cached += float64(files("active")) / (1 << 20)
	}
	return counted, cached
}
