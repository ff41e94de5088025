#!/usr/bin/env bash
# The main job on Windows, under Wine: bench/platforms/windows.sh FOLDER
# Needs Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32, micromamba, uv, and Whisper tiny in the cache.
set -euo pipefail
mkdir -p "$1" && root=$(realpath "$1")
cd "$(dirname "$0")/../.."
export WINEPREFIX="$root/wine" WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n;mscoree,mshtml="

if [ ! -f "$root/python/bcryptprimitives.dll" ]; then
    micromamba create -q -y -p "$root/python" --platform win-64 -c conda-forge python=3.11  # 3.12 needs more of WMI than Wine has
    uv pip install -q --target "$root/site" --python-version 3.11 \
        --python-platform x86_64-pc-windows-msvc -r pyproject.toml
    # Wheels written in Rust ask for this function, which Wine 8 lacks.
    x86_64-w64-mingw32-gcc -shared -x c - -o "$root/python/bcryptprimitives.dll" -ladvapi32 <<END
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE out, SIZE_T size) { return SystemFunction036(out, size); }
END
fi

mkdir -p "$root/cache/models" && cp -rn "$(python3 -m edge_spec download tiny)" "$root/cache/models"
export EDGE_SPEC_CACHE="Z:$root/cache" PYTHONPATH="Z:$PWD;Z:$root/site" WINEPATH="Z:$root/python/Library/bin"
# Wine's Python cannot start on this shell's own input and output.
true | wine "$root/python/python.exe" -m bench.platforms.main_job any 2>&1 | cat
