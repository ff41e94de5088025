#!/usr/bin/env bash
# The kernels' tests and the main job on ARM64 Linux, under QEMU: bench/platforms/arm64.sh FOLDER
# Needs Debian 12, qemu-user-static, binutils-aarch64-linux-gnu, uv, and Whisper tiny in the cache.
# It takes about 15 minutes.
set -euo pipefail
mkdir -p "$1" && root=$(realpath "$1")
cd "$(dirname "$0")/../.."

if [ ! -d "$root/site" ]; then
    mkdir -p "$root"/apt/{lists,archives}/partial "$root/proc" && touch "$root/apt/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o Debug::NoLocking=1
        -o "Dir::State=$root/apt" -o "Dir::State::status=$root/apt/status" -o "Dir::Cache=$root/apt")
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends python3.11 libstdc++6 libgomp1
    for package in "$root"/apt/archives/*.deb; do dpkg-deb -x "$package" "$root"; done
    # onnxruntime reads this, and would see the host's.
    printf 'processor\t: %s\nFeatures\t: fp asimd\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: 0xd08\n\n' 0 1 >"$root/proc/cpuinfo"
    uv pip install -q --target "$root/site" --python-version 3.11 \
        --python-platform aarch64-manylinux_2_28 -r pyproject.toml pytest pytest-xdist
fi

# It gives itself as argv[0], so that the kernel compiler's process starts through it too.
cat >"$root/python" <<END
#!/bin/sh
export PYTHONHOME="$root/usr" PYTHONPATH="$PWD:$root/site"
exec qemu-aarch64-static -L "$root" -0 "$root/python" "$root/usr/bin/python3.11" "\$@"
END
chmod +x "$root/python"

path="from edge_spec.kernels import cpu; print(cpu.choose_path())"
test "$(QEMU_CPU=cortex-a72 "$root/python" -c "$path")" = portable
export QEMU_CPU=cortex-a76
"$root/python" -m pytest -q -n0 tests/kernels -k "not compete and not too_old and not cpu_lacks"
"$root/python" -m bench.platforms.instructions
"$root/python" -m bench.platforms.main_job neon-dotprod
QEMU_CPU=cortex-a72 "$root/python" -m bench.platforms.main_job portable
