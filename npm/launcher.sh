#!/usr/bin/env sh
# The `agentconv` command of the npm package. It finds this platform's package, and becomes its binary.
#
# Hooks start it at every tool call, so it is not written for Node. It needs no install script either, which
# npm may hold back. The variables have a prefix, because a hook's script would inherit a change to an exported one.

agentconv_file=$0
case $agentconv_file in */*) ;; *) agentconv_file=./$agentconv_file ;; esac
while [ -L "$agentconv_file" ]; do
  agentconv_link=$(readlink -- "$agentconv_file") || exit 127
  case $agentconv_link in
    /*) agentconv_file=$agentconv_link ;;
    *) agentconv_file=${agentconv_file%/*}/$agentconv_link ;;
  esac
done
agentconv_root=${agentconv_file%/*}/..

agentconv_system=$(uname -sm) || exit 127
case $agentconv_system in
  'Linux x86_64') agentconv_platforms=linux-x64 ;;
  'Linux aarch64') agentconv_platforms=linux-arm64 ;;
  # Under Rosetta, the Node that chose the package and this shell can disagree.
  'Darwin x86_64') agentconv_platforms='darwin-x64 darwin-arm64' ;;
  'Darwin arm64') agentconv_platforms='darwin-arm64 darwin-x64' ;;
  MINGW* | MSYS* | CYGWIN*) agentconv_platforms=win32-x64 ;;
  *) agentconv_platforms= ;;
esac

for agentconv_platform in $agentconv_platforms; do
  # A global install puts a dependency inside its package, and a local one beside it.
  for agentconv_folder in "$agentconv_root/node_modules" "$agentconv_root/.."; do
    # The shells of Windows add `.exe` themselves.
    agentconv_binary=$agentconv_folder/agentconv-$agentconv_platform/bin/agentconv
    if [ -f "$agentconv_binary" ]; then
      exec "$agentconv_binary" "$@"
    fi
  done
done

if [ -n "$agentconv_platforms" ]; then
  echo "error: the npm package agentconv-${agentconv_platforms%% *}, which holds the program, is not installed."
  echo "Install agentconv again on this machine, without --omit=optional. If you install from files, name both .tgz files."
  echo "If there is still no such package, as on Alpine Linux, build agentconv with cargo: see docs/install.md in its source."
else
  echo "error: no npm package holds agentconv for $agentconv_system."
  echo "Build it with cargo: see docs/install.md in its source."
fi >&2
exit 127
