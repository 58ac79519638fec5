package config

import (
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
	"github.com/slurmlab/slurmlab/lab/internal/base/yamlfile"
)

// LoadWith is Load, with the top-level keys of a further document in place of the file's.
// With no file, path is empty and relative paths begin at the working folder.
func LoadWith(path string, document []byte) (Config, error) {
	root, err := yamlfile.Parse(document)
	if err != nil {
		return Config{}, err
	}
	root = withoutLines(root)
	if path != "" {
		data, err := textfile.Read(path, yamlfile.MaxMiB)
		if err != nil {
			return Config{}, err
		}
		file, err := yamlfile.Parse(data)
		if err != nil || file.Kind != yamlfile.Map && file.Kind != yamlfile.Null {
			return decodeConfig(data, path) // for its error
		}
		kept := slices.DeleteFunc(file.Entries, func(old yamlfile.Entry) bool {
			return slices.ContainsFunc(root.Entries, func(given yamlfile.Entry) bool { return choiceOf(given.Key) == choiceOf(old.Key) })
		})
		root.Entries = append(kept, root.Entries...)
	}
	return decodeTree(root, path)
}

// choiceOf is the same for keys that stand in place of each other.
func choiceOf(key string) string {
	if key == "image" {
		return "slurm"
	}
	return key
}

func withoutLines(node yamlfile.Node) yamlfile.Node {
	node.Line = 0
	for i, item := range node.Items {
		node.Items[i] = withoutLines(item)
	}
	for i, entry := range node.Entries {
		node.Entries[i].Line, node.Entries[i].Value = 0, withoutLines(entry.Value)
	}
	return node
}
