// Package junit is the XML in which CI systems take the results of tests.
package junit

import (
	"encoding/xml"
	"fmt"
	"math"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
)

// CI systems drop a report that is too long.
const (
	longestMessage = 1000
	longestText    = 128 << 10
)

// A Report is one file.
type Report struct {
	XMLName xml.Name `xml:"testsuites"`
	Suites  []Suite  `xml:"testsuite"`
}

// A Suite is a group of tests.
type Suite struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Cases    []Case `xml:"testcase"`
}

// A Case is one test. With no note, it passed.
type Case struct {
	Name    string  `xml:"name,attr"`
	Class   string  `xml:"classname,attr"`
	File    string  `xml:"file,attr"`
	Seconds float64 `xml:"time,attr"`
	Failure *Note   `xml:"failure"`
	Skipped *Note   `xml:"skipped"`
	// Error and Output are only read, from pytest's reports.
	Error  *Note  `xml:"error"`
	Output string `xml:"system-out,omitempty"`
}

// A Note says why a test did not pass.
type Note struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// Add puts a test in the suite of that name, and counts it.
func (r *Report) Add(suiteName string, test Case) {
	i := slices.IndexFunc(r.Suites, func(suite Suite) bool { return suite.Name == suiteName })
	if i < 0 {
		i, r.Suites = len(r.Suites), append(r.Suites, Suite{Name: suiteName})
	}
	suite := &r.Suites[i]
	if failure := test.Failure; failure != nil {
		suite.Failures++
		test.Failure = &Note{Message: message.CutMiddle(failure.Message, longestMessage), Text: message.CutMiddle(failure.Text, longestText)}
	}
	if test.Skipped != nil {
		suite.Skipped++
	}
	test.Seconds = math.Round(test.Seconds*1000) / 1000
	suite.Tests++
	suite.Cases = append(suite.Cases, test)
}

// Marshal is the file's text.
func (r *Report) Marshal() ([]byte, error) {
	text, err := xml.MarshalIndent(r, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text), err
}
