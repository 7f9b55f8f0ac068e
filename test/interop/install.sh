#!/usr/bin/env bash
# Installs the programs that the interop tests run, skipping what is already there.
# Needs Linux with util-linux's script, micromamba, and apt-get unless redis-server and chromium are on PATH.
set -euo pipefail
cd "$(dirname "$0")"
programs=${INTEROP_DIR:-$HOME/.cache/responses-client}

conda_install() {
  local name=$1 binary=$2 package=$3
  [ -x "$programs/$name/bin/$binary" ] && return
  command -v micromamba >/dev/null || { echo "Install micromamba: it fetches $package from conda-forge." >&2; exit 1; }
  micromamba create -y -q -p "$programs/$name" -c conda-forge "$package"
}
conda_install llama-9222 llama-server 'llama.cpp=9222=cpu*'
conda_install ollama-0.24.0 ollama 'ollama=0.24.0=cpu*'
conda_install bun-1.3.11 bun 'bun=1.3.11'
conda_install deno-2.8.0 deno 'deno=2.8.0'

missing=()
for program in redis-server chromium; do command -v "$program" >/dev/null || missing+=("$program"); done
if [ ${#missing[@]} -gt 0 ]; then
  [ "$(id -u)" = 0 ] || { echo "Install ${missing[*]} with your package manager." >&2; exit 1; }
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
fi

# Packages that are too large, or too new for Node 20, to be part of the main install.
for lock in package-lock.json ../../examples/*/package-lock.json; do
  folder=$(dirname "$lock")
  if [ -f "$lock" ] && ! cmp -s "$lock" "$folder/node_modules/.installed-lock.json"; then
    npm ci --prefix "$folder" --ignore-scripts --loglevel=error
    cp "$lock" "$folder/node_modules/.installed-lock.json"
  fi
done
