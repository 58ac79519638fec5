package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/homepath"
	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
	"github.com/slurmlab/slurmlab/lab/internal/base/yamlfile"
)

// maxFilesMiB bounds the files that one lab.yaml names, together.
const maxFilesMiB = 64

// Load reads and validates a lab.yaml, with the files that it names. An error gives the file,
// the line and the cause. What the file leaves out stays zero, so the caller can still set it.
func Load(path string) (Config, error) {
	data, err := textfile.Read(path, yamlfile.MaxMiB)
	if err != nil {
		return Config{}, err
	}
	return decodeConfig(data, path)
}

func decodeConfig(data []byte, path string) (Config, error) {
	root, err := yamlfile.Parse(data)
	if syntax := (*yamlfile.Error)(nil); errors.As(err, &syntax) {
		return Config{}, fmt.Errorf("%s:%d: %s", path, syntax.Line, syntax.Cause)
	}
	root.Line = max(1, root.Line)
	return decodeTree(root, path)
}

// decodeTree takes a value with no line for one that is not from the file.
func decodeTree(root yamlfile.Node, path string) (Config, error) {
	d := configDecoder{path: path, places: map[string]yamlPlace{}}
	var config Config
	if err := d.decode(root, &config, yamlPlace{line: root.Line}); err != nil {
		return Config{}, err
	}
	if _, err := config.withDefaults(); err != nil {
		return Config{}, d.locate(err)
	}
	return config, nil
}

// A yamlPlace is where one value stands, under both of its names.
type yamlPlace struct {
	field string // in Go: Nodes[0].Memory
	key   string // in lab.yaml: nodes[0].memory
	line  int
}

func (p yamlPlace) child(field, key string, line int) yamlPlace {
	return yamlPlace{joinField(p.field, field), joinField(p.key, key), line}
}

// A configDecoder fills a Config from YAML, by the fields' JSON names.
type configDecoder struct {
	path      string
	places    map[string]yamlPlace // by field
	fileBytes int
	// buildPaths is what lab.yaml lists under build_files.
	buildPaths []string
}

func (d *configDecoder) fault(at yamlPlace, err error) error {
	if err != nil && at.key != "" {
		err = fmt.Errorf("%s: %w", at.key, err)
	}
	if err != nil && at.line > 0 {
		err = fmt.Errorf("%s:%d: %w", d.path, at.line, err)
	}
	return err
}

// locate moves a fault in a field to its line or, if the file left the field out, to the line of what holds it.
func (d *configDecoder) locate(err error) error {
	var inConfig *configError
	if !errors.As(err, &inConfig) {
		return fmt.Errorf("%s: %w", d.path, err)
	}
	for field := inConfig.field; ; field = field[:max(0, strings.LastIndexAny(field, ".["))] {
		if at, found := d.places[field]; found {
			return d.fault(at, inConfig.cause)
		}
	}
}

func (d *configDecoder) expect(node yamlfile.Node, kind yamlfile.Kind, at yamlPlace) error {
	switch {
	case node.Kind == kind:
		return nil
	case node.Kind == yamlfile.Text && kind == yamlfile.Map:
		return d.fault(at, fmt.Errorf("expected lines of the form \"key: value\", found %.60q", node.Text))
	case node.Kind == yamlfile.Map && kind == yamlfile.Text:
		return d.fault(at, fmt.Errorf("expected %s, found %s: quote a value that holds a colon", kind, node.Kind))
	}
	return d.fault(at, fmt.Errorf("expected %s, found %s", kind, node.Kind))
}

// decode fills what target points to. Null leaves it zero.
func (d *configDecoder) decode(node yamlfile.Node, target any, at yamlPlace) error {
	d.places[at.field] = at
	if node.Kind == yamlfile.Null {
		return nil
	}
	value := reflect.ValueOf(target).Elem()
	_, isGPUs := target.(*GPUs)
	_, isFile := target.(*File)
	switch {
	case at.field == "BuildFiles":
		return d.decodeList(node, reflect.ValueOf(&d.buildPaths).Elem(), at)
	case value.Kind() == reflect.Struct && !isFile:
		return d.decodeStruct(node, value, at)
	case value.Kind() == reflect.Map && (!isGPUs || node.Kind != yamlfile.Text):
		return d.decodeMap(node, value, at)
	case value.Kind() == reflect.Slice:
		return d.decodeList(node, value, at)
	}
	if node.Kind == yamlfile.List && strings.HasPrefix(at.field, "Reservations") {
		var items []string
		err := d.decodeList(node, reflect.ValueOf(&items).Elem(), at)
		value.SetString(strings.Join(items, ","))
		return err
	}
	if err := d.expect(node, yamlfile.Text, at); err != nil {
		return err
	}
	if strings.HasSuffix(at.field, ".Shards") {
		node.Text = strings.TrimPrefix(node.Text, Shard+":")
	}
	return d.fault(at, d.parse(node.Text, target))
}

func (d *configDecoder) parse(text string, target any) (err error) {
	switch target := target.(type) {
	case *string:
		*target = text
	case *bool:
		*target, err = parseSwitch(text)
	case *int:
		if *target, err = strconv.Atoi(strings.TrimSpace(text)); errors.Is(err, strconv.ErrRange) {
			return fmt.Errorf("%.60s is too large", text)
		} else if err != nil {
			return fmt.Errorf("%.60q is not a whole number", text)
		}
	case *time.Duration:
		if _, notNumber := strconv.Atoi(text); notNumber == nil {
			text += "s"
		}
		if *target, err = time.ParseDuration(strings.ReplaceAll(text, " ", "")); err != nil {
			return fmt.Errorf("%.60q is not a time: write it as 30s, 5m or a number of seconds", text)
		}
	case *Size:
		*target, err = ParseSize(text)
	case *GPUs:
		*target, err = ParseGPUs(text)
	case *File:
		*target, err = d.readFile(text)
	default:
		return fmt.Errorf("lab.yaml has no form for %T", target)
	}
	return err
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%.60q is neither true nor false", text)
}

// decodeList takes a single text for a list of one.
func (d *configDecoder) decodeList(node yamlfile.Node, list reflect.Value, at yamlPlace) error {
	if node.Kind == yamlfile.Text && list.Type().Elem().Kind() == reflect.String {
		list.Set(reflect.ValueOf([]string{node.Text}))
		return nil
	}
	if err := d.expect(node, yamlfile.List, at); err != nil {
		return err
	}
	list.Set(reflect.MakeSlice(list.Type(), len(node.Items), len(node.Items)))
	for i, item := range node.Items {
		itemAt := at.child(indexField(i), indexField(i), item.Line)
		if item.Kind == yamlfile.Null {
			return d.fault(itemAt, errors.New("the item is empty"))
		}
		if err := d.decode(item, list.Index(i).Addr().Interface(), itemAt); err != nil {
			return err
		}
	}
	return nil
}

func (d *configDecoder) decodeMap(node yamlfile.Node, entries reflect.Value, at yamlPlace) error {
	if err := d.expect(node, yamlfile.Map, at); err != nil {
		return err
	}
	entries.Set(reflect.MakeMap(entries.Type()))
	for _, entry := range node.Entries {
		shown := entry.Key
		if shown == "" || checkOneLine(shown) != nil {
			shown = strconv.Quote(shown)
		}
		entryAt := at.child(keyField(entry.Key), shown, entry.Line)
		err := checkUncutItems(entry.Key, entry.Value.Items)
		if entries.Type() != reflect.TypeFor[GPUs]() { // whose counts hold no comma
			err = cmp.Or(err, checkUncutEntry(entry))
		}
		if err != nil {
			return d.fault(yamlPlace{key: at.key, line: entry.Line}, err)
		}
		value := reflect.New(entries.Type().Elem())
		if _, isFile := value.Interface().(*File); isFile && entry.Value.Kind == yamlfile.Null {
			return d.fault(entryAt, errors.New("give the path of the file to copy"))
		}
		if err := d.decode(entry.Value, value.Interface(), entryAt); err != nil {
			return err
		}
		entries.SetMapIndex(reflect.ValueOf(entry.Key), value.Elem())
	}
	return nil
}

// yamlFields returns a struct's field names by their keys in lab.yaml.
func yamlFields(structure reflect.Type) map[string]string {
	fields := map[string]string{}
	for field := range structure.Fields() {
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key {
		case "", "-", "host_folders", "host_mounts":
		case "no_accounting":
			fields["accounting"] = field.Name
		default:
			fields[key] = field.Name
		}
	}
	return fields
}

func (d *configDecoder) decodeStruct(node yamlfile.Node, structure reflect.Value, at yamlPlace) error {
	if err := d.expect(node, yamlfile.Map, at); err != nil {
		return err
	}
	fields := yamlFields(structure.Type())
	given := map[string]yamlfile.Kind{}
	for _, entry := range node.Entries {
		name, known := fields[entry.Key]
		err := checkUncutItems(entry.Key, entry.Value.Items)
		if !known {
			err = cmp.Or(checkUncutEntry(entry), unknownKey(entry.Key, slices.Sorted(maps.Keys(fields))))
		}
		if err != nil {
			return d.fault(yamlPlace{key: at.key, line: entry.Line}, err)
		}
		given[name] = entry.Value.Kind
		if err := d.decode(entry.Value, structure.FieldByName(name).Addr().Interface(), at.child(name, entry.Key, entry.Line)); err != nil {
			return err
		}
	}
	var err error
	switch filled := structure.Addr().Interface().(type) {
	case *Config:
		err = d.finishConfig(filled, given)
	case *NodeGroup:
		if err = cmp.Or(checkWrittenGroup(*filled, given), filled.checkShards()); err == nil {
			*filled = filled.withShardsApart()
		}
	}
	if err != nil {
		return d.locate(inField(at.field, err))
	}
	return nil
}

// finishConfig handles the keys that lab.yaml words differently from Config.
func (d *configDecoder) finishConfig(c *Config, given map[string]yamlfile.Kind) error {
	if given["NoAccounting"] != yamlfile.Null {
		c.NoAccounting = !c.NoAccounting
	}
	if given["Nodes"] != yamlfile.Null && len(c.Nodes) == 0 {
		return fieldErrorf("Nodes", "a lab needs a node group: list one, or leave the key out for the default")
	}
	if given["Users"] != yamlfile.Null && len(c.Users) == 0 {
		return fieldErrorf("Users", "a lab needs a user: list one, or leave the key out for the default")
	}
	if c.Accounts != "" {
		dump, err := d.readFile(c.Accounts)
		if err != nil {
			return inField("Accounts", err)
		}
		name := c.Accounts
		if c.Accounts, err = textfile.Decode(dump.Content); err != nil {
			return inField("Accounts", textfile.ReadError(name, err))
		}
	}
	if err := d.readBuildFiles(c); err != nil {
		return err
	}
	var debsErr, databaseErr error
	c.Debs, debsErr = d.find(c.Debs, true)
	c.Database, databaseErr = d.find(c.Database, false)
	return cmp.Or(inField("Debs", debsErr), inField("Database", databaseErr))
}

// checkWrittenGroup refuses a written 0, which a Config could not tell from "use the default",
// and a command line where the arguments of a command belong.
func checkWrittenGroup(g NodeGroup, given map[string]yamlfile.Kind) error {
	const noNodes = "the group would have no nodes: for nodes that start on demand, set max above 0"
	const oneText = "write the command and its arguments as a list, such as [sh, -c, %q]"
	written := func(field string) bool { return given[field] != yamlfile.Null }
	switch {
	case g.Count == 0 && g.Max == 0 && written("Count"):
		return fieldErrorf("Count", noNodes)
	case g.Count == 0 && g.Max == 0 && written("Max"):
		return fieldErrorf("Max", noNodes)
	case g.CPUs == 0 && written("CPUs"):
		return fieldErrorf("CPUs", "a node needs at least 1 CPU")
	case g.Memory == 0 && written("Memory"):
		return fieldErrorf("Memory", "a node needs at least 1M")
	case g.Idle == 0 && written("Idle"):
		return fieldErrorf("Idle", "the shortest time is 1s")
	case given["PreStart"] == yamlfile.Text && strings.Contains(g.PreStart[0], " "):
		return fieldErrorf("PreStart", oneText, g.PreStart[0])
	case given["PostStart"] == yamlfile.Text && strings.Contains(g.PostStart[0], " "):
		return fieldErrorf("PostStart", oneText, g.PostStart[0])
	}
	return nil
}

// beside resolves a path that lab.yaml gives.
func (d *configDecoder) beside(name string) (string, error) {
	if filepath.IsAbs(name) || homepath.Is(name) {
		return homepath.Expand(name)
	}
	return filepath.Join(filepath.Dir(d.path), name), nil
}

func (d *configDecoder) readFile(name string) (File, error) {
	if err := checkOneLine(name); err != nil {
		return File{}, fmt.Errorf("expected a file's path, not its text: %w", err)
	}
	path, err := d.beside(name)
	if err != nil {
		return File{}, err
	}
	return d.readCounted(path)
}

// readCounted reads a file, within the bound on all of them together.
func (d *configDecoder) readCounted(path string) (File, error) {
	content, executable, err := textfile.ReadRegular(path, maxFilesMiB)
	if d.fileBytes += len(content); d.fileBytes > maxFilesMiB<<20 {
		return File{}, fmt.Errorf("the files are larger than %d MiB together", maxFilesMiB)
	}
	return File{Content: content, Executable: executable}, err
}

// find returns the absolute path of a file or folder that is too large to read now, if one is named.
func (d *configDecoder) find(name string, isFolder bool) (string, error) {
	if name == "" {
		return "", nil
	}
	path, err := d.beside(name)
	if err != nil {
		return "", err
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", textfile.ReadError(path, err)
	case isFolder && !info.IsDir():
		return "", fmt.Errorf("%s is not a folder", path)
	case !isFolder && !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	return filepath.Abs(path)
}
