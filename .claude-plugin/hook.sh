#!/bin/sh
# The plugin's way to Pawl's hooks. With `set-up` it first installs Pawl in the plugin's data folder, once a version.
[ -z "${PAWL_ENGINE:-}" ] || exit 0
root=$CLAUDE_PLUGIN_ROOT venv=$CLAUDE_PLUGIN_DATA/venv

install() {
  for python in python3 python3.14 python3.13 python3.12 python3.11; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
      "$python" -m venv --clear "$venv" &&
        "$venv/bin/python" -I -m pip install --constraint "$root/requirements.lock" --editable "$root"
      return
    fi
  done
  return 1
}

if [ "${1:-}" = set-up ]; then
  wanted=$({ echo "$root"; cat "$root/pyproject.toml" "$root/requirements.lock"; } | cksum)
  if [ "$(cat "$venv/installed" 2>/dev/null)" != "$wanted" ] || [ ! -x "$venv/bin/python" ]; then
    if ! install </dev/null >"$CLAUDE_PLUGIN_DATA/install.log" 2>&1; then
      echo '{"systemMessage": "Pawl could not install itself (it needs Python 3.11+ and pip), so its guards are off.' \
        'See install.log under ~/.claude/plugins/data/."}'
      exit 0
    fi
    echo "$wanted" >"$venv/installed"
  fi
fi
[ ! -f "$venv/installed" ] || exec "$venv/bin/python" -P -c 'from pawl.__main__ import main; main()' hook
