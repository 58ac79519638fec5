package image

import "errors"

func readDebs(string) ([]File, error) {
	return nil, errors.New("debs: this build cannot read a folder of packages")
}
