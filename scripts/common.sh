# shellcheck shell=bash
# Shared by the scripts: installing packages and building. Everything it prints goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_packages=(gcc g++ make cmake libopenmpi-dev openmpi-bin libisal-dev libzstd-dev liblzma-dev libbz2-dev libmetis-dev)

# Installs those of the named Debian packages that are missing.
install_packages() {
    command -v dpkg-query >/dev/null || return 0 # elsewhere, CMake names what is missing
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Cannot install ${missing[*]} without root or sudo; trying without." >&2
            return 0
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}${as_root:+, with sudo}" >&2
    # Standard input may be the user's graph, so apt must not read it.
    "${as_root[@]}" apt-get update -qq </dev/null >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" \
        </dev/null >&2 || echo "Could not install ${missing[*]}; trying without." >&2
    packages_changed=yes
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || {
        echo "$output" >&2
        return 1
    }
    grep '^-- Barge:' <<<"$output" >&2 || true
}

# configure FOLDER [CMAKE OPTION...]
configure() {
    quietly cmake -S "$root" -B "$1" "${@:2}"
}

# build FOLDER [TARGET...]
build() {
    quietly cmake --build "$1" --parallel "$(nproc)" ${2:+--target} "${@:2}"
}

# Brings the commands in build/bin up to date, installing what that needs.
build_commands() {
    install_packages "${build_packages[@]}"
    if [[ ! -x $root/build/bin/pagerank || -n ${packages_changed:-} ]]; then
        echo "Building Barge in $root/build" >&2
        configure "$root/build"
    fi
    build "$root/build" pagerank_command barge_command
}
