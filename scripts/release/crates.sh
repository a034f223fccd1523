#!/usr/bin/env bash
# Runs `cargo package`, and shows that the crates alone are enough to build nodejoin.
#
#   crates.sh check BINARY          every source of this built binary is in a crate; compiles nothing
#   crates.sh install [OPTION...]   `cargo install` from the crates, with these options
set -euo pipefail
repository=$(cd "$(dirname "$0")/../.." && pwd -P)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

unpack_crates() {
  cargo package --quiet --locked --workspace --no-verify --allow-dirty \
    --manifest-path "$repository/Cargo.toml" --target-dir "$work/target"
  for archive in "$work"/target/package/*.crate; do
    local name=${archive##*/}
    local folder=$work/crates/${name%%-[0-9]*}
    mkdir -p "$folder"
    tar -xzf "$archive" -C "$folder" --strip-components 1
  done
}

# Beside a binary, cargo lists the files that it was made from, those of `include_str!` too.
check() {
  local sources source status=0
  read -ra sources < <(cut -d: -f2- "$1.d")
  [[ ${sources[*]} == *"$repository/crates/nodejoin/src/main.rs"* ]] || { echo "$1 was not built here" >&2 && exit 2; }
  for source in "${sources[@]}"; do
    [[ $source == */build/*/out/* ]] && continue # a build script writes it
    source=$(realpath --no-symlinks --relative-to "$repository" "$source")
    [[ -e $work/$source ]] || { echo "$source is built in, but is in no crate" >&2 && status=1; }
  done
  for folder in "$work"/crates/*; do
    [[ -f $folder/LICENSE ]] || { echo "crates/${folder##*/} needs a link to LICENSE" >&2 && status=1; }
  done
  return $status
}

# The libraries are in no registry, so the unpacked ones stand in for them.
install() {
  local patches=()
  for folder in "$work"/crates/nodejoin-*; do
    patches+=(--config "patch.crates-io.${folder##*/}.path='$folder'")
  done
  cargo update --quiet --workspace --manifest-path "$work/crates/nodejoin/Cargo.toml" "${patches[@]}"
  cargo install --locked --path "$work/crates/nodejoin" "${patches[@]}" "$@"
}

case ${1:-}:$# in
  check:2 | install:*)
    unpack_crates
    "$@"
    ;;
  *) echo "usage: $0 check BINARY | install [OPTION...]" >&2 && exit 2 ;;
esac
