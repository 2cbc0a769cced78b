# shellcheck shell=bash
# What the scripts share: where things live, and how a bare machine gets what it lacks.

RAYPICK_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
RAYPICK_CACHE=${RAYPICK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/raypick}
export RAYPICK_ROOT RAYPICK_CACHE

say() { echo "raypick: $*" >&2; }

# need_packages PACKAGE...: installs the Debian packages that are missing, or names them if it may not.
need_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed" ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo -n)
    if [[ -n ${RAYPICK_NO_INSTALL:-} ]] || ! command -v apt-get >/dev/null || ! "${as_root[@]}" true 2>/dev/null; then
        say "please install these packages (Debian's names), then run this again: ${missing[*]}"
        return 1
    fi
    say "installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_conda NAME SPEC...: makes the prefix "$RAYPICK_CACHE/NAME" from conda-forge, unless it is there.
need_conda() {
    local prefix=$RAYPICK_CACHE/$1 tool
    shift
    [[ -f $prefix/.complete ]] && return 0
    if ! tool=$(command -v micromamba || command -v mamba || command -v conda); then
        say "please install micromamba, mamba or conda: this needs $* from conda-forge"
        return 1
    fi
    say "installing $* from conda-forge into $prefix"
    rm -rf "$prefix"
    "$tool" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2 && touch "$prefix/.complete"
}

# need_adapter: installs Mesa's software Vulkan driver on a Linux machine that has no Vulkan driver.
need_adapter() {
    # Without a desktop session, Mesa's device-select layer only prints errors.
    [[ -n ${XDG_RUNTIME_DIR:-} ]] || export NODEVICE_SELECT=1
    [[ $(uname) == Linux && -z ${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-} ]] || return 0
    if compgen -G '/usr/share/vulkan/icd.d/*.json' >/dev/null || compgen -G '/etc/vulkan/icd.d/*.json' >/dev/null; then
        [[ $(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null) == *libvulkan.so.1* ]] && return 0
    fi
    say "no Vulkan driver found; Mesa's software driver (lavapipe) will stand in for a GPU"
    need_packages mesa-vulkan-drivers libvulkan1
}
