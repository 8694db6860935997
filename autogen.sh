#!/bin/sh
# Makes `configure`. Run it again after adding or removing a source file.
set -eu
cd "$(dirname "$0")"
./list-sources >sources.am
mkdir -p m4
exec autoreconf --install
