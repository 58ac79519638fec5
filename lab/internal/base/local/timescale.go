package local

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

const maxTimeScale = 100

// TimeScale is SLURMLAB_TIME_SCALE: the factor by which every time limit is stretched for a slow engine.
func TimeScale() (float64, error) {
	text := os.Getenv("SLURMLAB_TIME_SCALE")
	if text == "" {
		return 1, nil
	}
	scale, err := strconv.ParseFloat(text, 64)
	if inRange := scale >= 1 && scale <= maxTimeScale; err != nil || !inRange {
		return 1, fmt.Errorf("SLURMLAB_TIME_SCALE=%q is not a number from 1 to %d", text, maxTimeScale)
	}
	return scale, nil
}

// Stretch applies TimeScale to a time limit. A bad scale is reported when the engine is connected.
func Stretch(limit time.Duration) time.Duration {
	scale, _ := TimeScale()
	return time.Duration(float64(limit) * scale)
}
