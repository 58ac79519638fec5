package suite

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/tools/junit"
)

// missingSource is gcc's complaint about a header or an object that only Slurm's own tree has.
var missingSource = regexp.MustCompile(`(fatal error: (\./)?(src/\S+|check\.h)|` + buildDir + `/\S+): No such file`)

// readJUnit reads pytest's report.
func readJUnit(text []byte) ([]Test, error) {
	var report junit.Report
	if err := xml.Unmarshal(text, &report); err != nil {
		return nil, err
	}
	var tests []Test
	for _, suite := range report.Suites {
		for _, each := range suite.Cases {
			test := Test{Name: each.Name, Class: each.Class, Seconds: each.Seconds, Outcome: Passed}
			fault := cmp.Or(each.Failure, each.Error)
			switch {
			// A fault at teardown, such as a daemon's crash, is not the compiler's.
			case fault != nil && !strings.HasPrefix(fault.Message, "failed on teardown") && missingSource.MatchString(fault.Message+each.Output):
				test.Outcome = NeedsBuild
			case fault != nil:
				test.Outcome, test.Message, test.Detail = Failed, fault.Message, fault.Text
			case each.Skipped != nil && each.Skipped.Type == "pytest.xfail":
				test.Outcome, test.Message = KnownFailure, each.Skipped.Message
			case each.Skipped != nil:
				test.Outcome, test.Message = Skipped, each.Skipped.Message
			}
			tests = append(tests, test)
		}
	}
	return tests, nil
}

// JUnit is one report of all the results, with a suite for each module.
func JUnit(results []Result) ([]byte, error) {
	var report junit.Report
	for _, result := range results {
		for _, test := range result.Tests {
			each := junit.Case{Name: test.Name, Class: cmp.Or(test.Class, result.Module), File: "tests/" + result.Module + ".py", Seconds: test.Seconds}
			switch test.Outcome {
			case Failed:
				each.Failure = &junit.Note{Message: test.Message, Text: test.Detail}
			case Skipped:
				each.Skipped = &junit.Note{Message: test.Message}
			case KnownFailure:
				each.Skipped = &junit.Note{Message: fmt.Sprint("it ", KnownFailure, ": ", test.Message)}
			case NeedsBuild:
				each.Skipped = &junit.Note{Message: "it needs a built source tree"}
			case Passed:
			}
			report.Add(result.Module, each)
		}
	}
	return report.Marshal()
}
