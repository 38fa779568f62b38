# shellcheck shell=bash
# Sourced by the other scripts: moves to the checkout, and installs what is missing.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Usage: install_package WHAT APT_PACKAGE BREW_FORMULA
install_package() {
  if command -v apt-get >/dev/null; then
    echo "$1 is missing: running apt-get install $2" >&2
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2" >&2
  elif command -v brew >/dev/null; then
    echo "$1 is missing: running brew install $3" >&2
    brew install "$3" >&2
  else
    echo "$1 is missing, and so are apt-get and brew: install it, then run this again" >&2
    exit 1
  fi
}

has_jdk() {
  local version
  version=$(javac -version 2>&1 | sed -n 's/^javac \([0-9]*\).*/\1/p')
  [ "${version:-0}" -ge 17 ]
}

need_redis() {
  if [ -n "${REDIS_SERVER:-}" ] || command -v redis-server >/dev/null || command -v valkey-server >/dev/null; then
    return
  fi
  if command -v apt-get >/dev/null; then
    # Debian's redis-server package starts a service. Its program is a link to this one.
    command -v redis-check-rdb >/dev/null || install_package Redis redis-tools redis
    mkdir -p target/bin
    ln -sf "$(command -v redis-check-rdb)" target/bin/redis-server
    export PATH="$PWD/target/bin:$PATH"
  else
    install_package Redis redis-tools redis
  fi
}

# Installing a server's Debian package would start a service, so the one program is taken out of it.
# Usage: need_program PATH_IN_PACKAGE BREW_FORMULA APT_PACKAGE...
# Of several packages, it takes the first that this Debian has.
need_program() {
  local program=${1##*/} folder package
  export PATH="$PWD/target/bin:$PATH"
  if command -v "$program" >/dev/null; then
    return
  elif ! command -v apt-get >/dev/null; then
    install_package "$program" "$3" "$2"
    return
  fi
  echo "$program is missing: unpacking it from Debian's package" >&2
  folder=$(mktemp -d)
  as_root apt-get update -qq >&2
  for package in "${@:3}"; do
    if [[ $(apt-cache show "$package" 2>/dev/null) == *Filename:* ]]; then
      break
    fi
  done
  (cd "$folder" && chmod a+rwx . && apt-get download -qq "$package" >&2 && dpkg-deb -x ./*.deb .)
  mkdir -p target/bin
  mv "$folder/$1" target/bin/
  rm -r "$folder"
}

# The dashboard is tested in a real browser.
need_chromium() {
  command -v chromedriver >/dev/null || install_package "Chromium and its driver" chromium-driver chromedriver
  command -v chromium >/dev/null || install_package Chromium chromium chromium
}

need_java() {
  if ! has_jdk && command -v apt-get >/dev/null; then
    install_package "A JDK" default-jdk-headless openjdk
    # An older Debian's default is below 17.
    has_jdk || install_package "JDK 17" openjdk-17-jdk-headless openjdk
  elif ! has_jdk; then
    install_package "A JDK" default-jdk-headless openjdk
    PATH="$(brew --prefix openjdk)/bin:$PATH"
  fi
  command -v mvn >/dev/null || install_package Maven maven maven
}

# All that the tests need besides Rust.
need_test_tools() {
  local version
  need_redis
  need_java
  # They evaluate the manual's alert rules, and the queries in deploy/.
  need_program usr/bin/promtool prometheus promtool prometheus
  need_program usr/bin/prometheus prometheus prometheus
  # The dashboard is tested behind it.
  need_program usr/sbin/nginx nginx nginx
  need_chromium
  # The tutorial calls a Java endpoint with it.
  command -v curl >/dev/null || install_package curl curl curl
  # It gives a command a clock that is wrong.
  command -v faketime >/dev/null || install_package faketime faketime libfaketime
  for version in 3.17.7 3.19.0 3.21.3 3.24.3 3.52.0 4.2.0 4.8.0; do
    compat/classpath "$version" >/dev/null
  done
  compat/published/classpath >/dev/null
}

command -v cargo >/dev/null || { echo "Rust is missing: see https://rustup.rs" >&2; exit 1; }
command -v cc >/dev/null || install_package "A C compiler" build-essential gcc
