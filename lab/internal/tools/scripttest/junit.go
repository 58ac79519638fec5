package scripttest

import "github.com/slurmlab/slurmlab/lab/internal/tools/junit"

// JUnit is the results as the XML that CI systems show, with a suite for each version of Slurm.
func JUnit(results []Result) ([]byte, error) {
	var report junit.Report
	for _, result := range results {
		test := junit.Case{Name: result.Path, Class: result.SlurmName(), File: result.Path, Seconds: result.Time.Seconds()}
		switch result.Verdict {
		case Failed:
			test.Failure = &junit.Note{Message: result.Message, Text: result.Log}
		case Skipped:
			test.Skipped = &junit.Note{Message: result.Message}
		}
		report.Add(test.Class, test)
	}
	return report.Marshal()
}

// SlurmName is "Slurm 24.11.5", or what is known of that for a lab that did not start.
func (r Result) SlurmName() string {
	if r.Slurm == "" {
		return "Slurm"
	}
	return "Slurm " + r.Slurm
}
