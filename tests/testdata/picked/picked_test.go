// Package picked is what scripts/test.sh is tried on.
package picked

import "testing"

func TestPasses(*testing.T) {}

func TestSkips(t *testing.T) { t.Skip("the reason") }
