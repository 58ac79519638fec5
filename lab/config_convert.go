package lab

import (
	"reflect"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

// LoadConfig reads and validates a lab.yaml, with the files that it names. An error gives the file,
// the line and the cause. What the file leaves out stays zero, so the caller can still set it.
func LoadConfig(path string) (Config, error) {
	loaded, err := config.Load(path)
	return twin[Config](loaded), err
}

// Whole returns the Config of the whole site that an imported lab stands for. Each group has its Omitted nodes, to start on demand.
// WholeFiles are among Files, and each user of Accounts whose name a lab can have is among Users.
// It fails for a site that is beyond a lab's limits.
func (c Config) Whole() (Config, error) {
	whole, err := twin[config.Config](c).Whole()
	converted := twin[Config](whole)
	converted.Progress = c.Progress
	return converted, err
}

// ParseSize reads a size such as "4G", "4g", "4GiB", "1.5G" or "4096M". As in Slurm, every unit
// is a power of 1024 and a bare number is MiB. The size must be a whole number of MiB.
func ParseSize(text string) (Size, error) {
	size, err := config.ParseSize(text)
	return Size(size), err
}

// String writes the size in the largest unit that divides it, such as "4G" or "1536M".
func (s Size) String() string { return config.Size(s).String() }

// ParseGPUs reads counts by type, such as "a100:2,t4:1". A bare count is of untyped GPUs.
// It also reads Slurm's form, "gpu:a100:2,shard:8", and refuses any other resource.
func ParseGPUs(text string) (GPUs, error) {
	gpus, err := config.ParseGPUs(text)
	return GPUs(gpus), err
}

// String writes the counts as ParseGPUs reads them.
func (g GPUs) String() string { return config.GPUs(g).String() }

func (c Config) resolve() (config.Config, error) { return twin[config.Config](c).Resolve() }

// twin copies a value deeply into its twin in another package, field by field.
// JSON would not do: it mends the bad text that the checks must refuse.
func twin[To, From Config | config.Config | NodeGroup | config.NodeGroup](from From) (to To) {
	copyValue(reflect.ValueOf(&to).Elem(), reflect.ValueOf(from))
	return to
}

func copyValue(to, from reflect.Value) {
	switch {
	case !from.IsValid() || from.IsZero():
	case to.Type() == reflect.TypeFor[[]byte]():
		to.SetBytes(append([]byte{}, from.Bytes()...))
	case to.Kind() == reflect.Struct:
		for field, value := range to.Fields() {
			copyValue(value, from.FieldByName(field.Name))
		}
	case to.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			copyValue(to.Index(i), from.Index(i))
		}
	case to.Kind() == reflect.Map:
		to.Set(reflect.MakeMapWithSize(to.Type(), from.Len()))
		for key, value := range from.Seq2() {
			entry := reflect.New(to.Type().Elem()).Elem()
			copyValue(entry, value)
			to.SetMapIndex(key, entry)
		}
	default:
		to.Set(from.Convert(to.Type()))
	}
}

// each converts a list.
func each[From, To any](list []From, convert func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}
