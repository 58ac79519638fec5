package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSummarize(t *testing.T) {
	const passAndSkip = `{"Action":"pass","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Test":"TestB","Output":"    b_test.go:7: needs cgroup v2\n"}
{"Action":"skip","Package":"p","Test":"TestB"}
`
	var out strings.Builder
	assert.True(t, summarize(strings.NewReader(passAndSkip), &out))
	assert.Equal(t, "skip\tTestB\n1 skipped: needs cgroup v2\n1 passed, 0 failed, 1 skipped\n", out.String())

	const panicked = `{"Action":"output","Package":"p","Test":"TestC","Output":"panic: boom\n"}
{"Action":"fail","Package":"p"}
`
	assert.False(t, summarize(strings.NewReader(passAndSkip+panicked), &out))
	assert.Contains(t, out.String(), "panic: boom")
	assert.False(t, summarize(strings.NewReader(""), &out), "a run of no test is no success")
}
