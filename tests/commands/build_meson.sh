#!/usr/bin/env bash
# Meson finds Weft for C, C++ and Fortran, and what it installs still finds the libraries.
# shellcheck source=../builds/built.bash
. "$(dirname "$0")/../builds/built.bash"
needs meson ninja

# Where Open MPI's modules are installed, older Mesons look no further.
! pkg-config --exists ompi-c || export PKG_CONFIG_PATH=$prefix/lib/pkgconfig/meson
exits 0 meson setup --prefix "$PWD" build "$sources"
exits 0 meson install -C build
run_on_weft bin/which-c bin/which-cpp bin/which-fortran
loads_late build/libplugin.so
