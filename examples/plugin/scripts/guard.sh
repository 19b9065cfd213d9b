#!/bin/sh
# Keeps the price list from being changed.
if grep -q 'prices\.csv'; then
  echo "The price list is read-only." >&2
  exit 2
fi
