#!/bin/sh
if grep -q uncork; then
  echo "Not before spring." >&2
  exit 2
fi
