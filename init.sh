#!/usr/bin/env bash
# Make .venv hold the versions in requirements.lock, and Pawl itself, editable. Quick when it already does.
# `./init.sh local` adds what `model: local` needs.
set -euo pipefail
cd "$(dirname "$0")"

if [ ! -x .venv/bin/python ]; then
  for python in ${PYTHON:-} python3 python3.14 python3.13 python3.12 python3.11 ""; do
    [ -n "$python" ] || { echo "Pawl needs Python 3.11 or later. Install it, or name it in PYTHON." >&2; exit 1; }
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
  done
  "$python" -m venv .venv || { rm -rf .venv; exit 1; }
fi

wanted=$(cat pyproject.toml requirements.lock | cksum)
for extra in dev "$@"; do
  if [ "$(cat ".venv/installed-$extra" 2>/dev/null)" != "$wanted" ]; then
    echo "Installing Pawl and its $extra extra into .venv ..." >&2
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock --editable ".[$extra]"
    echo "$wanted" >".venv/installed-$extra"
  fi
done
