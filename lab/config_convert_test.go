package lab

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

// shape lists a type's fields, with their kinds and JSON names, down to the last.
func shape(path string, of reflect.Type) []string {
	switch of.Kind() {
	case reflect.Slice, reflect.Map:
		return shape(path+" "+of.Kind().String(), of.Elem())
	case reflect.Struct:
		var fields []string
		for field := range of.Fields() {
			if tag := field.Tag.Get("json"); tag != "-" {
				fields = append(fields, shape(fmt.Sprintf("%s.%s(%s)", path, field.Name, tag), field.Type)...)
			}
		}
		return fields
	}
	return []string{path + " " + of.Kind().String()}
}

func TestConfigAgreesWithItsTwin(t *testing.T) {
	assert.Equal(t, shape("", reflect.TypeFor[Config]()), shape("", reflect.TypeFor[config.Config]()))

	given := Config{
		Accounts: "\xff", Files: map[string]File{"f": {Content: []byte("x"), Executable: true}}, Conf: Conf{Slurm: Settings{"A": {"1"}, "B": nil}},
		Nodes: []NodeGroup{{Name: "n", Idle: time.Minute, Memory: GiB, GPUs: GPUs{"t4": 1}, Data: map[string]string{"k": ""}}},
	}
	inner := twin[config.Config](given)
	assert.Equal(t, given, twin[Config](inner))
	public, err := json.Marshal(given)
	require.NoError(t, err)
	stored, err := json.Marshal(inner)
	require.NoError(t, err)
	assert.JSONEq(t, string(public), string(stored))

	inner.Files["f"].Content[0], inner.Nodes[0].GPUs["t4"] = 'y', 2
	assert.Equal(t, "x", string(given.Files["f"].Content))
	assert.Equal(t, 1, given.Nodes[0].GPUs["t4"])
}
