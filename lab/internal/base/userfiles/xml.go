package userfiles

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
)

// WriteXML writes a document, and after it a comment with its sum. An empty file, as from mktemp, a pipe and
// a device have nothing to lose, and are written to.
func WriteXML(path string, document []byte) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		defer shutdown.Hold()()
		old, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if end := max(0, len(old)-len(seal(nil))); len(old) > 0 && !bytes.Equal(old[end:], seal(old[:end])) {
			return refusal(path)
		}
	}
	return os.WriteFile(path, append(bytes.Clone(document), seal(document)...), 0o644)
}

func seal(document []byte) []byte {
	return fmt.Appendf(nil, "<!-- written by slurmlab: %.16x -->\n", sha256.Sum256(document))
}
