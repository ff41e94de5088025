#!/bin/sh
# Makes or updates the folder from which Home Assistant's Supervisor builds the app.
# The Supervisor takes any config.yaml among the local apps for an app, so a clone has it as app.yaml.
set -eu
apps=${1:-/local_apps}
[ $# -gt 0 ] || [ -d "$apps" ] || apps=/addons
if [ ! -d "$apps" ]; then
    echo "$apps is no folder. Give that of the local apps, which is /local_apps or /addons." >&2
    exit 1
fi
here=$(dirname "$0")

is_our_app() {
    [ ! -e "$1/.git" ] && [ ! -e "$1/examples/container/make-app.sh" ] &&
        grep -qx 'slug: edge_spec' "$1/config.yaml" 2>/dev/null
}

# A clone may have the plain name.
app=$apps/edge-spec
if is_our_app "$app-app" || { [ -e "$app" ] && ! is_our_app "$app"; }; then
    app=$app-app
fi
if [ -e "$app" ] && ! is_our_app "$app"; then
    echo "$app exists, and this script did not make it. Move it away." >&2
    exit 1
fi

# The Supervisor skips hidden folders, so it never sees half an app.
new=$(mktemp -d "$apps/.edge-spec.XXXXXX")
trap 'rm -rf "$new"' EXIT
mkdir -p "$new/app/examples/container"
cp -R "$here/Dockerfile" "$here/translations" "$new/app"
cp "$here/app.yaml" "$new/app/config.yaml"
cp "$here/start.py" "$new/app/examples/container"
for name in pyproject.toml README.md edge_spec tokenmap_builder; do
    cp -R "$here/../../$name" "$new/app"
done
[ ! -e "$app" ] || mv "$app" "$new/old"
mv "$new/app" "$app"
echo "Made $app."
