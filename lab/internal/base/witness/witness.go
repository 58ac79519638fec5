// Package witness keeps the last errors that a lab returned to a Go test, since the test's report cannot ask the test.
package witness

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// most is enough for the error that ended a test, and what led to it.
const most = 3

var (
	mu    sync.Mutex
	byLab = map[string][]string{}
)

// Watch begins to keep a lab's errors. stop returns them, each after the test's line that got it.
func Watch(lab string) (stop func() []string) {
	mu.Lock()
	defer mu.Unlock()
	byLab[lab] = nil
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		defer delete(byLab, lab)
		return byLab[lab]
	}
}

// Note returns err, and keeps it if the lab is watched and a test is the caller.
func Note(lab string, err error) error {
	if err == nil {
		return nil
	}
	mu.Lock()
	defer mu.Unlock()
	if seen, watched := byLab[lab]; watched {
		if lines := TestLines(Stack()); lines != "" {
			byLab[lab] = append(seen[max(0, len(seen)-most+1):], lines+"\n"+err.Error())
		}
	}
	return err
}

// Stack is the caller's, innermost first.
func Stack() (stack []runtime.Frame) {
	callers := make([]uintptr, 100)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		stack = append(stack, frame)
	}
	return stack
}

// TestLines are the lines of test files in a stack, outermost first, with their text if the source is at hand.
func TestLines(stack []runtime.Frame) (text string) {
	for _, frame := range stack {
		if !strings.HasSuffix(frame.File, "_test.go") {
			continue
		}
		line := fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line)
		source, _ := os.ReadFile(frame.File)
		if lines := strings.Split(string(source), "\n"); len(lines) > frame.Line {
			line += ": " + strings.TrimSpace(lines[frame.Line-1])
		}
		text = line + "\n" + text
	}
	return strings.TrimSpace(text)
}
