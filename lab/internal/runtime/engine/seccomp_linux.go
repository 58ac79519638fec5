package engine

import (
	"encoding/json"

	"github.com/moby/profiles/seccomp"
)

// SeccompProfile is Docker's own, with these calls allowed too.
func SeccompProfile(calls []string) ([]byte, error) {
	var further seccomp.Syscall
	further.Names, further.Action = calls, "SCMP_ACT_ALLOW"
	profile := seccomp.DefaultProfile()
	profile.Syscalls = append(profile.Syscalls, &further)
	return json.Marshal(profile)
}
