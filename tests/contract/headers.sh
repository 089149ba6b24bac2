#!/usr/bin/env bash
# Compiles each public C header alone, twice over, with no include path but its own.
# Usage: headers.sh INCLUDE_DIR COMPILER [FLAG...]
set -euo pipefail
include=$1
shift
if ! command -v "$1" >/dev/null; then
  echo "skipped: there is no $1"
  exit 77
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for header in "$include"/framepass/*.h; do
  name=$(basename "$header" .h)
  cat >"$scratch/$name.c" <<END
#include <framepass/$name.h>
#include <framepass/$name.h>
typedef struct sized { uint32_t struct_size; int other; } sized;
sized make(void) { return FPASS_INIT(sized); }
END
done
cd "$scratch"
"$@" -I "$include" ./*.c
