name: edge-spec
version: 0.2.0
slug: edge_spec
description: Speech to text that knows your devices, and does not guess at a command
arch: [amd64, aarch64]
homeassistant_api: true
discovery: [wyoming]
map:
  - type: share
backup_exclude: [cache, "*/cache"]
ports:
  10300/tcp: null
options:
  model: base
  caution: 0.9
schema:
  model: str
  language: str?
  wake_phrase: str?
  caution: float(0.5,1)
  custom_sentences: match(^/share/.+)?
