package replay

// A Summary has a replay's figures. Times are in seconds.
//
// A wait lasts from when a job is eligible until its last start. Waits and slowdowns are of the compared jobs alone,
// so that both sides speak of the same jobs, and take in every run.
type Summary struct {
	Trace string `json:"trace"`
	// Partial is true if the replay was cut short. The jobs that wait longest are then missing from the figures.
	Partial bool `json:"partial"`
	// Jobs counts the trace's. It is the sum of the next three and each side's StartedOnlyHere.
	Jobs int `json:"jobs"`
	// WarmUpJobs were submitted in the warm-up.
	WarmUpJobs int `json:"warm_up_jobs"`
	// Compared jobs started in every run of both sides.
	Compared int `json:"compared"`
	// StartedNowhere failed to start in some run of each side.
	StartedNowhere int `json:"started_nowhere"`
	// Sides has the old lab or the trace's record first. It has one entry if there is nothing to compare with.
	Sides []Side `json:"sides"`
	// Groups divide the jobs after the warm-up in five ways.
	Groups []Group `json:"groups"`
	// Notes say where the replay could only imitate the trace or the site.
	Notes []string `json:"notes"`
}

// A Side is one lab, or what the trace records.
type Side struct {
	Name     string `json:"name"`
	Recorded bool   `json:"recorded"`
	Slurm    string `json:"slurm,omitempty"`
	// CPUs are those of the nodes in service. The recorded side has the lab's.
	CPUs int `json:"cpus"`
	Figures
	// Utilization is the part of the CPUs that jobs held, from the warm-up's end to the last submission. If that is no time, it is to the last end.
	Utilization float64 `json:"utilization"`
	// StartedOnlyHere counts the jobs that started in every run of this side, and not of the other.
	StartedOnlyHere int          `json:"started_only_here"`
	Runs            []RunSummary `json:"runs"`
}

// Figures are of the compared jobs in a side or a group, and 0 if there are none.
type Figures struct {
	MedianWait float64 `json:"median_wait"`
	MeanWait   float64 `json:"mean_wait"`
	P95Wait    float64 `json:"p95_wait"`
	// LeastMeanWait and MostMeanWait are the spread of the runs.
	LeastMeanWait float64 `json:"least_mean_wait"`
	MostMeanWait  float64 `json:"most_mean_wait"`
	// Slowdown is the mean of (wait + suspension + run) / run, where a run counts as at least a minute, and a job as at least 1.
	Slowdown float64 `json:"slowdown"`
	// NotStarted counts the jobs after the warm-up that failed to start in some run of this side.
	NotStarted int `json:"not_started"`
}

// A RunSummary is of one run.
type RunSummary struct {
	MeanWait    float64 `json:"mean_wait"`
	Utilization float64 `json:"utilization"`
	// Fates account for every job of the trace.
	Fates []Fate `json:"fates"`
	// Reached is how far the run came, since the first submission.
	Reached int64 `json:"reached"`
	// Seconds is the real time that a whole run took after its lab's start, and ControllerSeconds is slurmctld's CPU time in that.
	Seconds           float64 `json:"seconds,omitempty"`
	ControllerSeconds float64 `json:"controller_seconds,omitempty"`
	// Stops counts the jumps of the lab's clock, and DriverBytes is the most memory that the program which makes them held.
	Stops       int64 `json:"stops,omitempty"`
	DriverBytes int64 `json:"driver_bytes,omitempty"`
}

// A Fate counts the jobs that ended alike. [Job] describes State and Reason.
type Fate struct {
	Started bool   `json:"started"`
	State   string `json:"state"`
	Reason  string `json:"reason,omitempty"`
	Jobs    int    `json:"jobs"`
}

// A Group is the jobs that have one partition, QOS, account or user in the trace, or that are of one size.
type Group struct {
	// By is "partition", "qos", "account", "user" or "size".
	By       string `json:"by"`
	Name     string `json:"name"`
	Compared int    `json:"compared"`
	// Sides are in the order of the Summary's.
	Sides []Figures `json:"sides"`
}
