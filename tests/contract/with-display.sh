#!/usr/bin/env bash
# Runs a command on $DISPLAY or, where there is none, on a virtual X server.
if [ -n "${DISPLAY:-}" ]; then
  exec "$@"
fi
# The server would otherwise restart, and refuse clients, between a program's processes.
exec xvfb-run --auto-servernum --server-args='-screen 0 640x480x24 -noreset' "$@"
