package logfiles

import (
	"archive/tar"
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func archiveOf(t *testing.T, files map[string]string) *bytes.Buffer {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	require.NoError(t, writer.AddFS(tree))
	require.NoError(t, writer.Close())
	return &archive
}

func TestOnlyTextIsKept(t *testing.T) {
	elf := "\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 9)
	folder := NewFolder()
	require.NoError(t, folder.ReadArchive(archiveOf(t, map[string]string{
		"core": "a log with an odd name\n", "empty": "", "emptied": "\x00\x00\x00caf\xe9\n", "torn": "a\x00\x00b\n",
		"dump": elf + "\x04\x00", "program": elf + "\x03\x00", "cut": elf[:4], "log.gz": "\x1f\x8b\x08\x00\x01",
	})))
	assert.Equal(t, []string{"core", "emptied", "empty", "torn"}, slices.Sorted(maps.Keys(folder.Logs)))
	assert.Equal(t, map[string]Binary{"dump": {18, true}, "program": {18, false}, "cut": {4, false}, "log.gz": {5, false}}, folder.LeftOut)
}

func TestALongFileIsNotWaitedFor(t *testing.T) {
	archive := archiveOf(t, map[string]string{"long": strings.Repeat("x", longestLog+1)})
	require.ErrorIs(t, NewFolder().ReadArchive(archive), ErrLong)
	assert.Greater(t, archive.Len(), longestLog)
}
