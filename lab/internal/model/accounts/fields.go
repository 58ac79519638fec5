package accounts

import (
	"slices"
	"strings"
)

// A form is how the value of a field is written.
type form int

const (
	text form = iota
	number
	minutes
	seconds
	resources
	names
	// keyword is one or more words that may be cut short.
	keyword
)

// A field is one thing that sacctmgr stores about an association, an account, a user or a QOS.
type field struct {
	name string
	form form
	// resource is set for an old name that stands for one resource of the field, as GrpCPUs does for GrpTRES.
	resource string
}

func (f field) isLimit() bool {
	return strings.HasPrefix(f.name, "Grp") || strings.HasPrefix(f.name, "Max") || strings.HasPrefix(f.name, "Min") || f.name == "LimitFactor"
}

// A spelling is a key that sacctmgr takes for a field, and of which it needs only the shortest letters.
type spelling struct {
	key      string
	shortest int
	field    field
}

func own(name string, shortest int, f form, others ...string) []spelling {
	all := []spelling{{name, shortest, field{name: name, form: f}}}
	for _, other := range others {
		all = append(all, spelling{other, shortest, all[0].field})
	}
	return all
}

func old(key string, shortest int, name, resource string) []spelling {
	return []spelling{{key, shortest, field{name, resources, resource}}}
}

// In each table the first spelling that fits a key is the one that counts.
var (
	commonKeys = slices.Concat(
		old("GrpCPUMins", 7, "GrpTRESMins", "cpu"), old("GrpCPURunMins", 7, "GrpTRESRunMins", "cpu"), old("GrpCPUs", 7, "GrpTRES", "cpu"),
		old("GrpMemory", 4, "GrpTRES", "mem"), old("GrpNodes", 4, "GrpTRES", "node"), old("MaxCPUMinsPerJob", 7, "MaxTRESMinsPerJob", "cpu"),
		old("MaxCPUsPerJob", 7, "MaxTRESPerJob", "cpu"), old("MaxNodesPerJob", 4, "MaxTRESPerJob", "node"),
		own("GrpJobs", 4, number), own("GrpJobsAccrue", 8, number), own("GrpSubmitJobs", 4, number), own("GrpWall", 4, minutes),
		own("GrpTRES", 7, resources), own("GrpTRESMins", 8, resources), own("GrpTRESRunMins", 8, resources),
		own("MaxTRESPerJob", 7, resources, "MaxTRESPJ"), own("MaxTRESPerNode", 9, resources, "MaxTRESPN"),
		own("MaxTRESMinsPerJob", 8, resources, "MaxTRESMinsPJ"), own("MaxWallDurationPerJob", 4, minutes),
		own("MinPrioThresh", 4, number), own("Priority", 2, number),
	)
	associationKeys = slices.Concat(
		own("AdminLevel", 2, keyword), own("Coordinator", 2, names), own("Classification", 2, keyword), own("Comment", 2, text),
		own("DefaultAccount", 8, text), own("DefaultWCKey", 8, text), own("DefaultQOS", 8, text), own("Description", 3, text),
		own("Organization", 1, text), own("Partition", 1, text), own("WCKeys", 2, names), own("Fairshare", 1, number, "Shares"),
		own("MaxJobs", 4, number), own("MaxJobsAccrue", 8, number), own("MaxSubmitJobs", 4, number), own("MaxTRESRunMins", 8, resources),
		old("MaxCPURunMins", 7, "MaxTRESRunMins", "cpu"), own("QOS", 1, names, "QosLevel"),
	)
	qosKeys = slices.Concat(
		own("Description", 1, text), own("Flags", 2, keyword), own("GraceTime", 3, seconds), own("LimitFactor", 6, number),
		own("MaxJobsPU", 4, number, "MaxJobsPerUser"), own("MaxJobsPA", 9, number, "MaxJobsPerAccount"),
		own("MaxJobsAccruePU", 15, number, "MaxJobsAccruePerUser"), own("MaxJobsAccruePA", 15, number, "MaxJobsAccruePerAccount"),
		own("MaxSubmitJobsPU", 4, number, "MaxSubmitJobsPerUser"), own("MaxSubmitJobsPA", 15, number, "MaxSubmitJobsPerAccount"),
		own("MaxTRESPerAccount", 9, resources, "MaxTRESPA"), own("MaxTRESPerUser", 9, resources, "MaxTRESPU"),
		own("MaxTRESRunMinsPerAccount", 16, resources, "MaxTRESRunMinsPA", "MaxTRESRunMinsPerAcct"),
		own("MaxTRESRunMinsPerUser", 16, resources, "MaxTRESRunMinsPU"), own("MinTRESPerJob", 7, resources),
		old("MaxCPUsPerUser", 11, "MaxTRESPerUser", "cpu"), old("MaxCPUsPU", 9, "MaxTRESPerUser", "cpu"),
		old("MaxNodesPerUser", 8, "MaxTRESPerUser", "node"), old("MaxNodesPU", 8, "MaxTRESPerUser", "node"),
		old("MinCPUsPerJob", 7, "MinTRESPerJob", "cpu"),
		own("Preempt", 7, names), own("PreemptMode", 8, keyword), own("PreemptExemptTime", 8, seconds),
		own("UsageFactor", 6, number), own("UsageThreshold", 6, number),
	)
)

// fieldOf finds the field that a key stands for in a line of that kind.
func fieldOf(kind, key string) (field, bool) {
	particular := associationKeys
	if kind == "qos" {
		particular = qosKeys
	}
	for _, table := range [][]spelling{commonKeys, particular} {
		for _, s := range table {
			if len(key) >= s.shortest && len(key) <= len(s.key) && strings.EqualFold(key, s.key[:len(key)]) {
				return s.field, true
			}
		}
	}
	return field{}, false
}

// QOSKey is the key of a dump for a column of "sacctmgr show qos", whose headings are cut short.
func QOSKey(column string) (key string, isKnown bool) {
	f, isKnown := fieldOf("qos", strings.Replace(strings.ToLower(column), "maxsubmitp", "maxsubmitjobsp", 1))
	if f.resource != "" {
		return column, true
	}
	return f.name, isKnown
}
