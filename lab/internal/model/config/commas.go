package config

import (
	"errors"
	"regexp"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/yamlfile"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// checkUncutEntry refuses an entry that may be the rest of the value before it.
func checkUncutEntry(entry yamlfile.Entry) error {
	if entry.CutFrom == "" {
		return nil
	}
	return errors.New(yamlfile.QuoteAdvice(entry.CutFrom, entry.Key+":"+entry.Value.Text) + "; if not, put a space after the colon")
}

var gresLineStart = regexp.MustCompile(`(?i)^(Name|NodeName|AutoDetect)\s*=`)

// checkUncutItems refuses an item that may be the rest of the one before it, in the list under key.
// Most lists are safe: their items cannot hold a comma, or are joined by commas again.
func checkUncutItems(key string, items []yamlfile.Node) error {
	for _, item := range items {
		cut := item.CutFrom != ""
		switch key {
		case "pre_start", "post_start":
			cut = cut && items[1].CutFrom == "" // unless the list is written as [sh,-c,true]
		case "build": // A command can hold any comma.
		case "gres":
			cut = cut && !gresLineStart.MatchString(item.Text)
		default:
			cut = slurm.StartsLine(strings.TrimSuffix(key, "+")) && strings.Contains(item.CutFrom, "=")
		}
		if cut {
			return errors.New(yamlfile.QuoteAdvice(item.CutFrom, item.Text) + "; if not, put a space after the comma")
		}
	}
	return nil
}
