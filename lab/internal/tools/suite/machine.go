package suite

import (
	_ "embed"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/image"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// The suite wants one machine, on which it starts and stops Slurm itself. That is a node of a compact lab,
// because a node has cgroups to give away. The lab's own daemons are stopped.
const (
	host = "suite"
	// Some tests expect this name.
	user      = "atf"
	suiteDir  = "/opt/slurm/testsuite/python"
	outputDir = "/var/log/suite"
	// buildDir stands in for the built source tree. It has only a config.h, with the version.
	buildDir = "/opt/slurm/not-built"
)

var (
	//go:embed machine/build.sh
	buildScript []byte
	//go:embed machine/prepare.sh
	prepareScript []byte
	//go:embed machine/run.sh
	runScript []byte
	//go:embed machine/version.c
	versionLibrary []byte
	//go:embed machine/plain_setup.py
	pytestPlugin []byte
)

// scriptDir is where the image's build puts them.
const scriptDir = "/opt/build/slurmlab-suite"

var packages = []string{
	"python3-pytest", "python3-pexpect", "python3-requests", "python3-yaml", "python3-jsondiff", "python3-jsonpatch", "python3-xmltodict",
	"rsync", "gcc", "libc6-dev", "mariadb-client", "hdf5-tools", "iproute2", "lsof",
}

// A Machine is the lab that each module gets, and the configuration from which the module starts.
type Machine struct {
	Lab lab.Config
	// preset has the text of each file in /etc/slurm.
	preset map[string]string
}

// NewMachine takes from a user's Config what goes into the image, its files and its settings. It refuses the rest.
func NewMachine(given lab.Config) (Machine, error) {
	if err := refuseOtherKeys(given); err != nil {
		return Machine{}, err
	}
	cfg := given
	cfg.Conf, cfg.Compact, cfg.NoAccounting, cfg.StockTimers = lab.Conf{}, true, true, true
	cfg.Users, cfg.Nodes = []string{user}, []lab.NodeGroup{{Names: host}}
	// Volumes, since the engine's storage driver may be slow with the suite's many files and MariaDB's writes.
	cfg.Shared = []string{path.Dir(suiteDir), outputDir, "/var/spool/suite"}
	cfg.Packages = slices.Concat(given.Packages, packages)
	if given.Debs == "" || image.HasHeaders(given.Debs) {
		cfg.Packages = append(cfg.Packages, image.Headers)
	}
	cfg.Build = slices.Concat(given.Build, []string{scriptDir + "/build.sh " + buildDir})
	cfg.BuildFiles = map[string]lab.File{
		"slurmlab-suite/build.sh":       {Content: buildScript, Executable: true},
		"slurmlab-suite/prepare.sh":     {Content: prepareScript, Executable: true},
		"slurmlab-suite/run.sh":         {Content: runScript, Executable: true},
		"slurmlab-suite/version.c":      {Content: versionLibrary},
		"slurmlab-suite/plain_setup.py": {Content: pytestPlugin},
	}
	maps.Copy(cfg.BuildFiles, given.BuildFiles)
	return Machine{cfg, preset(given.Conf)}, nil
}

func refuseOtherKeys(cfg lab.Config) error {
	taken := []string{"slurm", "debs", "packages", "mpi", "build", "build_files", "files", "conf"}
	alwaysSo := []string{"compact", "stock_timers", "-"}
	for field, value := range reflect.ValueOf(cfg).Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !value.IsZero() && !slices.Contains(taken, key) && !slices.Contains(alwaysSo, key) {
			return fmt.Errorf("the key %s has no meaning for the suite, which makes its own cluster: it takes only %s",
				strings.TrimPrefix(key, "no_"), strings.Join(taken, ", "))
		}
	}
	return nil
}

// preset is the least that works, under the user's settings. The paths are in lower case, because the suite folds them.
func preset(own lab.Conf) map[string]string {
	var main, database, cgroup, gres, gather slurm.Conf
	for _, conf := range []*slurm.Conf{&main, &database} {
		conf.Set("SlurmUser", "slurm")
		conf.Set("AuthAltParameters", "jwt_key=/etc/slurm/jwt.key")
	}
	main.Set("ClusterName", "suite")
	main.Set("SlurmctldHost", host)
	main.Set("StateSaveLocation", "/var/spool/suite/state")
	main.Set("SlurmdSpoolDir", "/var/spool/suite/%n")
	main.Set("TmpFS", "/var/tmp/%n")
	main.Set("SlurmctldPidFile", "/run/suite/slurmctld.pid")
	main.Set("SlurmdPidFile", "/run/suite/slurmd.%n.pid")
	main.Set("SlurmctldLogFile", outputDir+"/slurm/slurmctld.log")
	main.Set("SlurmdLogFile", outputDir+"/slurm/slurmd.%n.log")
	main.Set("MailProg", "/bin/true")
	main.Set("SlurmdParameters", "config_overrides") // tests declare more CPUs than a laptop has
	// The suite makes further nodes from this one, on the ports that follow.
	main.Set("NodeName", "node0 NodeHostname="+host+" NodeAddr=127.0.0.1 Port=20000")
	main.Set("PartitionName", "primary Nodes=ALL Default=YES")
	main.Overlay(own.Slurm)

	database.Set("DbdHost", "localhost")
	database.Set("StorageType", "accounting_storage/mysql")
	database.Set("StorageHost", "localhost")
	database.Set("PidFile", "/run/suite/slurmdbd.pid")
	database.Set("LogFile", outputDir+"/slurm/slurmdbd.log")
	database.Overlay(own.Slurmdbd)

	cgroup.Set("IgnoreSystemd", "yes")
	cgroup.Overlay(own.Cgroup)
	gres.Overlay(own.Gres)
	gather.Overlay(own.AcctGather)

	files := map[string]string{
		"slurm.conf": main.Lines(), "slurmdbd.conf": database.Lines(), "cgroup.conf": cgroup.Lines(),
		"gres.conf": gres.Lines(), "acct_gather.conf": gather.Lines(),
		"testsuite.conf": fmt.Sprintf("SlurmSourceDir=%s\nSlurmBuildDir=%[1]s\nSlurmInstallDir=/usr\nSlurmConfigDir=/etc/slurm\n", buildDir),
	}
	maps.DeleteFunc(files, func(_, text string) bool { return text == "" })
	return files
}

// MostAtOnce is how many modules an engine bears. A module waits for about half of its time.
func MostAtOnce(cpus int, memory int64) int { return max(1, min(2*cpus, int(memory>>30), 32)) }
