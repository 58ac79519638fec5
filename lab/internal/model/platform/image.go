package platform

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
)

// An Image says which image a lab needs.
type Image struct {
	// Slurm is one of Versions. Empty means "testing". With Debs it only chooses the Debian release.
	Slurm string
	// Prebuilt names an image to use as it is.
	Prebuilt string
	// Debs is a folder of Slurm packages to install in place of Debian's.
	Debs string
	// Packages are further Debian packages.
	Packages []string
	// MPI adds MPICH and NetPIPE.
	MPI bool
	// Layer goes on top of all that.
	Layer Layer
	// SSH adds OpenSSH and rsync. A prebuilt image must have them already.
	SSH bool
	// Clock adds the library and the program of the lab's clock, likewise.
	Clock bool
	// Containers adds crun, Charliecloud and Podman, likewise.
	Containers bool
}

// AnyVersion takes whatever Debian testing has.
const AnyVersion = "testing"

// suites gives the Debian suite that has each Slurm version.
var suites = map[string]string{
	"22.05":    "bookworm",
	"24.11":    "trixie",
	"26.05":    "testing",
	AnyVersion: "testing",
}

// Versions lists the values of Image.Slurm, oldest first.
func Versions() []string { return slices.Sorted(maps.Keys(suites)) }

// IsRelease reports whether one of Versions names a release of Slurm.
func IsRelease(version string) bool { return version != AnyVersion && suites[version] != "" }

// CheckVersion returns an error unless version is one of Versions.
func CheckVersion(version string) error {
	if suites[version] == "" {
		return fmt.Errorf("no image has Slurm %q: choose one of %s", version, strings.Join(Versions(), ", "))
	}
	return nil
}

// packageName is Debian's rule, less a final "-", which tells apt to remove the package.
var packageName = regexp.MustCompile(`^[a-z0-9][a-z0-9+.-]*[a-z0-9+]$`)

// CheckPackage returns an error unless name can be a Debian package's.
func CheckPackage(name string) error {
	if !packageName.MatchString(name) {
		return fmt.Errorf("%q is not a Debian package name: use lower-case letters, digits, '+', '-' and '.'", name)
	}
	return nil
}

// Version is one of Versions.
func (s Image) Version() string { return cmp.Or(s.Slurm, AnyVersion) }

// AllPackages lists what to install on top of Slurm, in one order however it was asked for.
func (s Image) AllPackages() []string {
	names := slices.Clone(s.Packages)
	if s.MPI {
		names = append(names, "mpich", "netpipe-mpich2")
	}
	if s.SSH {
		names = append(names, "openssh-client", "openssh-server", "rsync")
	}
	if s.Containers {
		names = append(names, "crun", "charliecloud-runtime", "podman", "catatonit", "fuse-overlayfs", "uidmap")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// SatisfiedBy reports whether an image that was built from another Image has the Slurm and the packages that s names.
// It is false for a prebuilt image, whose name may have moved.
func (s Image) SatisfiedBy(built Image, slurmVersion string) bool {
	sameSlurm := s.Version() == built.Version() || s.Debs == "" && strings.HasPrefix(slurmVersion, s.Version()+".")
	return sameSlurm && s.Prebuilt == "" && built.Prebuilt == "" && s.Debs == built.Debs &&
		s.Clock == built.Clock && s.Layer.equal(built.Layer) && slices.Equal(s.AllPackages(), built.AllPackages())
}

// Check finds what no build could mend.
func (s Image) Check() error {
	if s.Prebuilt != "" {
		if s.Debs != "" || len(s.Packages) > 0 || s.MPI || len(s.Layer.Commands) > 0 {
			return errors.New("a prebuilt image is used as it is: leave out debs, packages, mpi and build, or leave out image")
		}
		return nil
	}
	for _, name := range s.Packages {
		if err := CheckPackage(name); err != nil {
			return err
		}
	}
	return CheckVersion(s.Version())
}

// A Layer is the user's own commands, and the files in the folder where they run.
type Layer struct {
	Commands []string
	Files    filetree.Tree
}

func (l Layer) equal(other Layer) bool {
	return slices.Equal(l.Commands, other.Commands) && l.Files.Hash() == other.Files.Hash()
}

// Suite is the Debian suite that has the Slurm.
func (s Image) Suite() string { return suites[s.Version()] }
