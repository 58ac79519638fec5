#!/bin/bash
# collect.sh OUTPUT-FOLDER TARGET: copies the end of each log. A core is raw memory, and stays in the lab.
set -eu
mkdir "$2"
cd "$1"
find . -type f -size +0 \( -name '*.bt' -o ! -name '*.core*' ! -name 'core*' \) -print0 | while read -rd '' file; do
	mkdir -p "$2/${file%/*}"
	tail -c 20M "$file" >"$2/$file"
done
