package accounts

// Users names the user of each line of a dump that has one.
func Users(dump string) (names []string) {
	for _, e := range parseDump(dump) {
		if e.Kind == "user" {
			names = append(names, e.Name)
		}
	}
	return names
}
