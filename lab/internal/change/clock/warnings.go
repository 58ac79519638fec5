package clock

import (
	"bytes"
	"encoding/binary"
	"time"
)

// No command shows a job's --signal, so it is read from slurmctld's file job_state. There a job's start and end stand side by side.
// These are the distances from them to the warning's flags, signal and time: in 24.11, in 26.05 and in 22.05.
var warningOffsets = []int{26, 28, 77}

// findWarnings returns the warning times of the jobs that have that span. It reports false if the file has no such job yet,
// or has a form that is not known.
func findWarnings(state []byte, of span) (warnings []time.Duration, found bool) {
	times := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(of.start)), uint64(of.end))
	for {
		var more bool
		if _, state, more = bytes.Cut(state, times); !more {
			return warnings, found
		}
		for _, offset := range warningOffsets {
			if len(state) < offset+6 || !isLimitSet(state[offset+6:]) {
				continue
			}
			found = true
			if signal := binary.BigEndian.Uint16(state[offset+2:]); signal != 0 {
				warnings = append(warnings, time.Duration(binary.BigEndian.Uint16(state[offset+4:]))*time.Second)
			}
		}
	}
}

// isLimitSet recognises what follows the warning: who has set the job's QOS, its time limit, and each of a counted list of resources.
func isLimitSet(data []byte) bool {
	const fewestResources = 8
	if len(data) < 8 {
		return false
	}
	count := int(binary.BigEndian.Uint32(data[4:]))
	if count < fewestResources || count > (len(data)-8)/2 {
		return false
	}
	for _, setters := range [][]byte{data[:4], data[8 : 8+2*count]} {
		for ; len(setters) > 0; setters = setters[2:] {
			if setter := binary.BigEndian.Uint16(setters); setter > 1 && setter != 0xffff {
				return false
			}
		}
	}
	return true
}
