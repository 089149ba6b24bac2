#!/usr/bin/env bash
# Runs a command on $DISPLAY or, where there is none, on a virtual X server.
if [ -n "${DISPLAY:-}" ]; then
  exec "$@"
fi
exec xvfb-run --auto-servernum "$@"
