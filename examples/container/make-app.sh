#!/bin/sh
# Makes the folder from which Home Assistant's Supervisor builds the app.
set -eu
app="${1:?Give the folder of local apps, such as /addons.}/edge-spec"
here=$(dirname "$0")
mkdir "$app"
mkdir -p "$app/examples/container"
cp -R "$here/Dockerfile" "$here/config.yaml" "$here/translations" "$app"
cp "$here/start.py" "$app/examples/container"
for name in pyproject.toml README.md edge_spec tokenmap_builder; do
    cp -R "$here/../../$name" "$app"
done
echo "Made $app."
