package scripttest

import (
	"encoding/xml"
	"fmt"
	"slices"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	File    string     `xml:"file,attr"`
	Seconds string     `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit is the results as the XML that CI systems show, with a suite for each version of Slurm.
func JUnit(results []Result) ([]byte, error) {
	var report struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, result := range results {
		name := result.SlurmName()
		i := slices.IndexFunc(report.Suites, func(suite junitSuite) bool { return suite.Name == name })
		if i < 0 {
			i, report.Suites = len(report.Suites), append(report.Suites, junitSuite{Name: name})
		}
		suite := &report.Suites[i]
		test := junitCase{Name: result.Path, Class: name, File: result.Path, Seconds: fmt.Sprintf("%.3f", result.Time.Seconds())}
		switch result.Verdict {
		case Failed:
			suite.Failures++
			test.Failure = &junitNote{result.Message, cutMiddle(result.Log, longestJUnitLog)}
		case Skipped:
			suite.Skipped++
			test.Skipped = &junitNote{Message: result.Message}
		}
		suite.Tests++
		suite.Cases = append(suite.Cases, test)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text), err
}

// SlurmName is "Slurm 24.11.5", or what is known of that for a lab that did not start.
func (r Result) SlurmName() string {
	if r.Slurm == "" {
		return "Slurm"
	}
	return "Slurm " + r.Slurm
}
