package slurm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var recordPrefix = flag.String("record", "", "record Slurm's answers through this command: see testdata/recorded/cluster.sh")

// oddText is the name, comment and folder of job 8 in the recorded cluster.
const oddText = "a b=c|d UserId=x\nJobId=9 größe\n\n 名 "

// delimiterMark stands for the random delimiter in a recording.
const delimiterMark = "¦"

var randomDelimiter = regexp.MustCompile(`\|[A-Z2-7]{8}`)

// A recording holds what real Slurm answered, by command line.
type recording map[string]recordedAnswer

type recordedAnswer struct {
	Lines   []string `json:"stdout,omitempty"`
	Failure string   `json:"failure,omitempty"`
}

func (a recordedAnswer) stdout() string { return strings.Join(a.Lines, "\n") }

func recordingKey(argv []string) (key, delimiter string) {
	line := strings.Join(argv, " ")
	if delimiter = randomDelimiter.FindString(line); delimiter == "" {
		return line, delimiterMark
	}
	return strings.ReplaceAll(line, delimiter, delimiterMark), delimiter
}

func (r recording) replay(ctx context.Context, argv ...string) ([]byte, error) {
	key, _ := recordingKey(argv)
	answer, found := r[key]
	switch {
	case !found:
		return nil, fmt.Errorf("%q is not recorded: see testdata/recorded/cluster.sh", key)
	case answer.Failure != "":
		return nil, errors.New(answer.Failure)
	}
	return answering(answer.stdout())(ctx, argv...)
}

func (r recording) record(ctx context.Context, argv ...string) ([]byte, error) {
	command := append(strings.Fields(*recordPrefix), argv...)
	out, err := exec.CommandContext(ctx, command[0], command[1:]...).Output()
	key, delimiter := recordingKey(argv)
	answer := recordedAnswer{Lines: strings.Split(strings.ReplaceAll(string(out), delimiter, delimiterMark), "\n")}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		answer.Failure = fmt.Sprintf("%v: %s", exit, exit.Stderr)
	} else if err != nil {
		return nil, err
	}
	r[key] = answer
	return r.replay(ctx, argv...)
}

// answering gives every command the same output, with the command's delimiter for each delimiterMark.
func answering(stdout string) Run {
	return func(_ context.Context, argv ...string) ([]byte, error) {
		_, delimiter := recordingKey(argv)
		return []byte(strings.ReplaceAll(stdout, delimiterMark, delimiter)), nil
	}
}

var recordedReleases = []string{"22.05", "24.11", "26.05"}

func recordingPath(release string) string {
	return filepath.Join("testdata", "recorded", release+".json")
}

func loadRecording(t testing.TB, release string) recording {
	t.Helper()
	data, err := os.ReadFile(recordingPath(release))
	require.NoError(t, err)
	var r recording
	require.NoError(t, json.Unmarshal(data, &r))
	return r
}

// recordedOutputs returns what each release printed for the commands that hold the word.
func recordedOutputs(t testing.TB, word string) []string {
	t.Helper()
	var outputs []string
	for _, release := range recordedReleases {
		for key, answer := range loadRecording(t, release) {
			if strings.Contains(key, word) {
				outputs = append(outputs, answer.stdout())
			}
		}
	}
	slices.Sort(outputs)
	require.NotEmpty(t, outputs)
	return outputs
}

var recordedChecks = map[string]func(*testing.T, Run){
	"jobs":          checkRecordedJobs,
	"jobs by ID":    checkRecordedJobsByID,
	"job states":    checkRecordedJobStates,
	"output paths":  checkRecordedOutputPaths,
	"nodes":         checkRecordedNodes,
	"partitions":    checkRecordedPartitions,
	"records":       checkRecordedRecords,
	"records by ID": checkRecordedRecordsByID,
	"host lists":    checkRecordedHostLists,
}

func TestRecordedSlurm(t *testing.T) {
	if *recordPrefix != "" {
		r := recording{}
		release := checkRelease(t, r.record)
		var data bytes.Buffer
		encoder := json.NewEncoder(&data)
		encoder.SetIndent("", " ")
		require.NoError(t, encoder.Encode(r))
		require.NoError(t, os.WriteFile(recordingPath(release), data.Bytes(), 0o644))
		return
	}
	for _, release := range recordedReleases {
		t.Run(release, func(t *testing.T) {
			assert.Equal(t, release, checkRelease(t, loadRecording(t, release).replay))
		})
	}
}

// checkRelease runs every check, and returns the release that answered.
func checkRelease(t *testing.T, run Run) string {
	for name, check := range recordedChecks {
		t.Run(name, func(t *testing.T) { check(t, run) })
	}
	out, err := run(t.Context(), "sinfo", "-V")
	require.NoError(t, err)
	version, err := ParseVersion(string(out))
	require.NoError(t, err)
	assert.Equal(t, "slurm-wlm "+version.String()+"\n", string(out))
	return version.Release()
}

func checkRecordedHostLists(t *testing.T, run Run) {
	hostnames := func(list string) []string {
		out, err := run(t.Context(), "scontrol", "show", "hostnames", list)
		require.NoError(t, err)
		return strings.Fields(string(out))
	}
	for _, list := range []string{
		"login,r[01-02]n[008-010,3]", "a[1-2]b[3-4]c[5-6]d[7-8]", "a[1-2][3-4]", "a[01-3],b[1-003]", "[1-3]", "a,a b,,c",
		"n8,n9,n10,n010,n011,n099,n100,n0,n00,n01,n3,n2,n2,n,7,8,r1n1,r1n2,r2n3,a1x,a2x",
	} {
		want := hostnames(list)
		got, err := ExpandHostList(list)
		require.NoError(t, err)
		assert.Equal(t, want, got, list)
		assert.Equal(t, want, hostnames(CompressHostList(want)), "%s, compressed", list)
	}
}
