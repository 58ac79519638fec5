package slurm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestExpandHostList(t *testing.T) {
	for list, want := range map[string]string{
		"":                   "",
		"a, b\nc,,a":         "a b c a",
		"n[08-10,3]":         "n08 n09 n10 n3",
		"r[1-2]n[01-02]-ib":  "r1n01-ib r1n02-ib r2n01-ib r2n02-ib",
		"a[1-2]b[3-4]c[5-6]": "a1b3c5 a1b3c6 a2b3c5 a2b3c6 a1b4c5 a1b4c6 a2b4c5 a2b4c6",
		"n[18446744073709551614-18446744073709551615]": "n18446744073709551614 n18446744073709551615",
	} {
		names, err := ExpandHostList(list)
		require.NoError(t, err)
		assert.Equal(t, want, strings.Join(names, " "), list)
	}
}

func TestExpandHostListRefuses(t *testing.T) {
	for list, want := range map[string]string{
		"n[1-2":                     "not closed",
		"n1-2]":                     `has no "["`,
		"n[]":                       "not a number",
		"n[1,]":                     "not a number",
		"n[a-c]":                    "not a number",
		"n[[1-2]]":                  "not a number",
		"n[+1]":                     "not a number",
		"n[3-1]":                    "runs backwards",
		"n[0-18446744073709551615]": "more than a million",
		"r[1-1000]n[1-1000],login":  "more than a million",

		strings.Repeat("n[1-65536]", 4):           "more than a million", // 2^64 names, which overflows to 0
		strings.Repeat("n", 1000) + "[1-1000000]": "more than 64 MiB",
	} {
		var err error
		allocations := testing.AllocsPerRun(1, func() { _, err = ExpandHostList(list) })
		require.ErrorContains(t, err, want, list)
		assert.Less(t, allocations, 100.0, list)
	}
}

func TestCompressHostList(t *testing.T) {
	for names, want := range map[string]string{
		"":                  "",
		"n1":                "n1",
		"n1 n2 n3 n5 login": "n[1-3,5],login",
		"n9 n10 n011 n012":  "n[9-10,011-012]",
		"n2 n1 n1":          "n[2,1,1]",
		"r1n1 r1n2 r2n1":    "r1n[1-2],r2n1",
		"n1x n2x":           "n1x,n2x",
	} {
		assert.Equal(t, want, CompressHostList(strings.Fields(names)))
	}
}

func TestCompressHostListKeepsRangesWithinSlurmsLimit(t *testing.T) {
	names, err := ExpandHostList("n[0-65537]")
	require.NoError(t, err)
	assert.Equal(t, "n[0-65535,65536-65537]", CompressHostList(names))
}

func TestHostListRoundTrip(t *testing.T) {
	name := rapid.StringMatching(`(n|r1n|gpu-|)0{0,2}([0-3]|8|9|10|99|100|9{18,21})x?|login`)
	checkProperty(t, func(t *rapid.T) {
		names := rapid.SliceOfN(name, 1, 50).Draw(t, "names")
		again, err := ExpandHostList(CompressHostList(names))
		require.NoError(t, err)
		require.Equal(t, names, again)
	})
}

func FuzzHostList(f *testing.F) {
	f.Add("login,r[01-04]n[8-10,3]x b9 b10")
	f.Fuzz(func(t *testing.T, list string) {
		if _, count, _ := parseHostList(list); count > 1000 {
			return // Long lists only slow the search down.
		}
		if names, err := ExpandHostList(list); err == nil {
			again, err := ExpandHostList(CompressHostList(names))
			require.NoError(t, err)
			require.Equal(t, names, again)
		}
	})
}
