package slurm

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNothingToDoIsNotMistakenForAnError(t *testing.T) {
	for said, harmless := range map[string]bool{
		" Nothing modified\n  C = lab A = mirror\n  error\n":                 true,
		" Nothing modified\nsacctmgr: error: Invalid QOS\n":                  false,
		" Error with request: Access/permission denied\n Nothing modified\n": false,
		" Unknown option: x\n": false,
	} {
		failing := func(context.Context, ...string) ([]byte, error) {
			return []byte(said), errors.New("sacctmgr 'Description=Nothing much': exit code 1")
		}
		assert.Equal(t, harmless, errors.Is(NewClient(failing).Sacctmgr(t.Context()), ErrNothingToDo), said)
	}
}
