package lab

import (
	"bytes"
	"encoding/json"
)

// Matches reports whether cfg, with its defaults filled in, is the lab's configuration.
func (c *Cluster) Matches(cfg Config) (bool, error) {
	resolved, err := cfg.resolve()
	if err != nil {
		return false, err
	}
	// The lab's own has been through JSON, where an empty list and none are the same.
	given, err := json.Marshal(resolved)
	if err != nil {
		return false, err
	}
	running, err := json.Marshal(c.blueprint().Config)
	return bytes.Equal(given, running), err
}
