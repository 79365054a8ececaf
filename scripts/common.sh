# shellcheck shell=bash
# Shared by the scripts: installing packages and building. Everything it prints goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_packages=(gcc g++ make cmake libopenmpi-dev openmpi-bin libisal-dev libzstd-dev liblzma-dev libbz2-dev libmetis-dev)
venv=$root/build/venv
pyarrow='pyarrow>=21' # its wheel holds libparquet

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
    # Standard input may be the user's graph, so apt must not read it. Scripts that run side by side take turns.
    local in_turn=(flock --close /var/lib/dpkg "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive)
    "${in_turn[@]}" apt-get update -qq </dev/null >&2 || true
    "${in_turn[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2 ||
        echo "Could not install ${missing[*]}; trying without." >&2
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

# Makes sure that the virtual environment in $venv, which all scripts share, has the named PyPI packages.
python_environment() {
    local package missing=()
    for package in "$@"; do
        grep -qsxF -- "$package" "$venv/installed.txt" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]} in $venv" >&2
    [[ -x $venv/bin/pip ]] || install_packages python3 python3-venv
    mkdir -p "$venv"
    {
        flock 9 || true # scripts that run side by side take turns, where the file system has locks
        [[ -x $venv/bin/pip ]] || quietly python3 -m venv "$venv" || return
        quietly "$venv/bin/python" -m pip install --disable-pip-version-check "${missing[@]}" || return
        printf '%s\n' "${missing[@]}" >>"$venv/installed.txt"
    } 9>"$venv/lock"
}

# configure FOLDER [CMAKE OPTION...]
configure() {
    local found=()
    [[ ! -f $venv/installed.txt ]] || found=(-DBARGE_PYARROW_PYTHON="$venv/bin/python")
    quietly cmake -S "$root" -B "$1" "${found[@]}" "${@:2}"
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

# Adds the Parquet module to the commands, unless their build has already found an Arrow.
build_parquet_module() {
    ! compgen -G "$root/build/lib/libbarge-parquet-*.so" >/dev/null || return 0
    python_environment "$pyarrow" || {
        echo "Could not install pyarrow; trying without." >&2
        return 0
    }
    configure "$root/build"
    build "$root/build" pagerank_command barge_command
}
