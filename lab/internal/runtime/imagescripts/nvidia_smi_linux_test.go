package imagescripts

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/images"
)

// denied is the type of a GPU that the caller may not open.
const denied = "denied"

// installNvidiaSmi makes a node named gpu1. To open a socket fails as it does for a device with no driver.
func installNvidiaSmi(t *testing.T, types ...string) image {
	t.Helper()
	im := install(t)
	syscall.ForkLock.RLock() // as in install
	defer syscall.ForkLock.RUnlock()
	write := func(name, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o755))
	}
	write(im.volume+"/hostname", "gpu1\n")
	write(im.volume+"/plan/common/settings", "")
	write(im.volume+"/plan/hosts/gpu1/settings", "GPU_TYPES=('"+strings.Join(types, "' '")+"')\n")
	for minor, kind := range types {
		if kind != denied {
			require.NoError(t, syscall.Mknod(fmt.Sprintf("%s/tty%d", im.volume, minor), syscall.S_IFSOCK|0o666, 0))
		}
	}
	paths := strings.NewReplacer("/usr/lib/slurmlab", im.lib, "/dev/tty", im.volume+"/tty", "/proc/sys/kernel", im.volume)
	names, err := fs.Glob(images.FS, "rootfs/usr/lib/slurmlab/nvidia-smi/*")
	require.NoError(t, err)
	for _, name := range append(names, "rootfs/usr/local/bin/nvidia-smi") {
		text, err := fs.ReadFile(images.FS, name)
		require.NoError(t, err)
		write(filepath.Join(im.lib, "nvidia-smi", path.Base(name)), paths.Replace(string(text)))
	}
	return im
}

// nvidiaSmi returns both streams, so that a warning of Perl's spoils the answer.
func (im image) nvidiaSmi(t *testing.T, code int, args string) string {
	t.Helper()
	cmd := im.command("nvidia-smi/nvidia-smi", strings.Fields(args)...)
	out, err := cmd.CombinedOutput()
	require.NotNil(t, cmd.ProcessState, err)
	assert.Equal(t, code, cmd.ProcessState.ExitCode(), "%s: %s", args, out)
	return string(out)
}

func TestNvidiaSmiQueries(t *testing.T) {
	t.Parallel()
	im := installNvidiaSmi(t, "a100", denied, "t4")
	// Users' tests may hold a UUID, so it must not change between releases.
	const uuid = "GPU-7c978333-1dfc-50e2-9a1c-f3c0400bb272"
	const t4 = "GPU 1: t4 (UUID: " + uuid + ")\n"
	for args, want := range map[string]string{
		"--query-gpu=index,gpu_name,memory.total,utilization.gpu,temperature.gpu,power.limit,clocks.max.mem,fan.speed --format=csv": "" +
			"index, name, memory.total [MiB], utilization.gpu [%], temperature.gpu, power.limit [W], clocks.max.memory [MHz], fan.speed [%]\n" +
			"0, a100, 40960 MiB, 0 %, 30, 400.00 W, 1215 MHz, [N/A]\n1, t4, 15360 MiB, 0 %, 30, 70.00 W, 5001 MHz, [N/A]\n",
		"--query-gpu memory.free,memory.used,count --format csv,nounits -i 0": "memory.free [MiB], memory.used [MiB], count\n40960, 0, 2\n",
		"--id=1,0 --query-gpu=gpu_bus_id --format=csv,noheader":               "00000000:03:00.0\n00000000:01:00.0\n",
		"--query-compute-apps=gpu_uuid,pid,name,used_memory --format=csv":     "gpu_uuid, pid, process_name, used_gpu_memory [MiB]\n",
		"--query-compute-apps=pid --format=csv,noheader":                      "",

		"-i 1": t4, "-L -i1": t4, "-i " + uuid: t4, "-i 0000:03:00.0": t4, "-i 00000000:03:00.0": t4,
	} {
		assert.Equal(t, want, im.nvidiaSmi(t, 0, args), args)
	}
	// The second is the bus ID of the denied GPU.
	for _, args := range []string{"-i 2", "-i 00000000:02:00.0", "-q -x -i 0,2"} {
		assert.Equal(t, "No devices were found\n", im.nvidiaSmi(t, 6, args))
	}

	const ofGPUtil = "index,uuid,utilization.gpu,memory.total,memory.used,memory.free,driver_version,name,gpu_serial,display_active,display_mode,temperature.gpu"
	assert.Regexp(t, `^1, `+uuid+`, 0, 15360, 0, 15360, \d+\.\d+\.\d+, t4, \d{13}, Disabled, Disabled, 30\n$`,
		im.nvidiaSmi(t, 0, "-i 1 --format=csv,noheader,nounits --query-gpu="+ofGPUtil))

	var fields []string
	for _, match := range regexp.MustCompile(`(?m)^"(.+)"$`).FindAllStringSubmatch(im.nvidiaSmi(t, 0, "--help-query-gpu"), -1) {
		fields = append(fields, match[1])
	}
	require.Contains(t, fields, "compute_cap")
	assert.Regexp(t, fmt.Sprintf(`^([^,\n]+, ){%d}[^,\n]+\n$`, len(fields)-1), im.nvidiaSmi(t, 0, "-i 0 --format=csv,noheader --query-gpu="+strings.Join(fields, ",")))

	assert.Empty(t, im.nvidiaSmi(t, 0, "-i 1 -f "+im.volume+"/out"))
	written, err := os.ReadFile(im.volume + "/out")
	require.NoError(t, err)
	assert.Equal(t, t4, string(written))
}

func TestNvidiaSmiKnowsAModelHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	want := [][2]string{
		{"A100", "40960, 8.0"}, {"nvidia_a100-sxm4-80gb", "81920, 8.0"}, {"a100_1g.5gb", "40960, 8.0"}, {"a10g", "23028, 8.6"},
		{"h100_80gb", "81559, 9.0"}, {"gh200", "97871, 9.0"}, {"TeslaV100", "16384, 7.0"}, {"v100s-32g", "32768, 7.0"},
		{"l4", "23034, 8.9"}, {"l40s", "46068, 8.9"}, {"rtx2080ti", "11264, 7.5"}, {"rtx_a6000", "49140, 8.6"},
		{"a4000", "16384, 8.0"}, {"fast4", "16384, 8.0"}, {"", "16384, 8.0"},
	}
	var types []string
	for _, each := range want {
		types = append(types, each[0])
	}
	lines := strings.Split(installNvidiaSmi(t, types...).nvidiaSmi(t, 0, "--query-gpu=memory.total,compute_cap --format=csv,noheader,nounits"), "\n")
	require.Len(t, lines, len(want)+1)
	for i, each := range want {
		assert.Equal(t, each[1], lines[i], each[0])
	}
}

func TestNvidiaSmiLogAndTopology(t *testing.T) {
	t.Parallel()
	im := installNvidiaSmi(t, denied, "h100", "h100", "t4")
	type gpu struct {
		ID      string `xml:"id,attr"`
		Name    string `xml:"product_name"`
		Minor   int    `xml:"minor_number"`
		Memory  string `xml:"fb_memory_usage>total"`
		Load    string `xml:"utilization>gpu_util"`
		Degrees string `xml:"temperature>gpu_temp"`
		Limit   string `xml:"gpu_power_readings>current_power_limit"`
	}
	var log struct {
		XMLName xml.Name `xml:"nvidia_smi_log"`
		Count   int      `xml:"attached_gpus"`
		GPUs    []gpu    `xml:"gpu"`
	}
	text := im.nvidiaSmi(t, 0, "-q -x")
	require.True(t, strings.HasPrefix(text, "<?xml "), text)
	require.NoError(t, xml.Unmarshal([]byte(text), &log))
	assert.Equal(t, 3, log.Count)
	require.Len(t, log.GPUs, 3)
	assert.Equal(t, gpu{"00000000:04:00.0", "t4", 3, "15360 MiB", "0 %", "30 C", "70.00 W"}, log.GPUs[2])

	text = im.nvidiaSmi(t, 0, "-q -d memory -i 0")
	assert.Contains(t, text, "GPU 00000000:02:00.0\n    FB Memory Usage\n        Total                             : 81559 MiB\n")
	assert.NotContains(t, text, "Temperature")

	assert.Regexp(t, "^\t\x1b\\[4mGPU0\tGPU1\tGPU2\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\x1b\\[0m\n"+
		"GPU0\t X \tNV18\tPHB\t0.*\t0\t\tN/A\nGPU1\tNV18\t X \tPHB\t.*\nGPU2\tPHB\tPHB\t X \t.*\n\nLegend:", im.nvidiaSmi(t, 0, "topo -m"))

	for _, args := range []string{"-h", "--version", "-q", "-q -x"} {
		assert.Contains(t, im.nvidiaSmi(t, 0, args), "stand-in", args)
	}
}

func TestNvidiaSmiPutsSlicesOnCards(t *testing.T) {
	t.Parallel()
	im := installNvidiaSmi(t, "1g.5gb", "1g.5gb", "3g.20gb", "3g.20gb", "h100_1c.2g.20gb", "t4")
	uuids := regexp.MustCompile(`-[0-9a-f-]{36}\)`)
	assert.Equal(t, `GPU 0: a100 (UUID: GPU)
  MIG 3g.20gb     Device  0: (UUID: MIG)
  MIG 3g.20gb     Device  1: (UUID: MIG)
  MIG 1g.5gb      Device  2: (UUID: MIG)
GPU 1: a100 (UUID: GPU)
  MIG 1g.5gb      Device  0: (UUID: MIG)
GPU 2: h100 (UUID: GPU)
  MIG 1c.2g.20gb  Device  0: (UUID: MIG)
GPU 3: t4 (UUID: GPU)
`, uuids.ReplaceAllString(im.nvidiaSmi(t, 0, "-L"), ")"))
	assert.Equal(t, "Enabled, [N/A]\nDisabled, 0 %\n", im.nvidiaSmi(t, 0, "-i 2,3 --query-gpu=mig.mode.current,utilization.gpu --format=csv,noheader"))

	// Who may open one slice sees it alone, on the same card.
	all := strings.SplitAfter(im.nvidiaSmi(t, 0, "-L"), "\n")
	for _, minor := range []int{0, 1, 2, 4, 5} {
		require.NoError(t, os.Remove(fmt.Sprintf("%s/tty%d", im.volume, minor)))
	}
	assert.Equal(t, all[0]+strings.Replace(all[2], "Device  1", "Device  0", 1), im.nvidiaSmi(t, 0, "-L"))
	var log struct {
		Sizes []string `xml:"gpu>mig_devices>mig_device>fb_memory_usage>total"`
	}
	require.NoError(t, xml.Unmarshal([]byte(im.nvidiaSmi(t, 0, "-q -x")), &log))
	assert.Equal(t, []string{"20480 MiB"}, log.Sizes)
	assert.Regexp(t, `(?m)^ +Gpu +: N/A$`, im.nvidiaSmi(t, 0, "-q"))
}

func TestNvidiaSmiLoops(t *testing.T) {
	t.Parallel()
	cmd := installNvidiaSmi(t, "t4").command("nvidia-smi/nvidia-smi", "--query-gpu=timestamp,name", "--format=csv", "-lms", "2")
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	var lines []string
	for scanner := bufio.NewScanner(out); len(lines) < 3 && scanner.Scan(); {
		lines = append(lines, scanner.Text())
	}
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.Error(t, cmd.Wait())
	require.Len(t, lines, 3)
	assert.Equal(t, "timestamp, name", lines[0])
	assert.Regexp(t, `^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d\.\d{3}, t4$`, lines[2])
	assert.NotEqual(t, lines[1], lines[2])
}

func TestNvidiaSmiRefusesWhatItCannotAnswer(t *testing.T) {
	t.Parallel()
	im := installNvidiaSmi(t, "t4")
	for args, complaint := range map[string]string{
		"--query-gpu=memory.totl --format=csv":  `the field "memory.totl" is not supported`,
		"--query-compute-apps=fan --format=csv": `the field "fan" is not supported`,
		"--query-gpu=name --format=json":        `the format "json" is not supported`,
		"--query-gpu=name":                      "--query-gpu and --format=csv go together",
		"--query-gpu=name --format=csv -q":      "--query-gpu and --query do not go together",
		"--format":                              "--format needs a value",
		"-i":                                    "-i needs a value",
		"-x":                                    "-x and -d need -q",
		"-q -d VOLTAGE":                         `the section "VOLTAGE" is not supported`,
		"topo":                                  "topo takes -m, and no other option",
		"-l 0":                                  `"0" is not a whole number above 0`,
		"-pm 1":                                 "the option -pm is not supported",
		"-f /no/such/file":                      "cannot write /no/such/file: No such file or directory",
	} {
		assert.Equal(t, "nvidia-smi (stand-in): "+complaint+"; see nvidia-smi --help\n", im.nvidiaSmi(t, 2, args))
	}
}
