# Sentence templates in hassil syntax. One file serves `--grammar`, `tokenmap build`,
# and Home Assistant's custom_sentences/en/ folder.
language: en
intents:
  SwitchLights:
    data:
      - sentences:
          - "(turn|switch) {state} [the] {room} light[s]"
          - "(turn|switch) [the] {room} light[s] {state}"
  StartTimer:
    data:
      - sentences:
          - "(set|start) a timer for {minutes} minute[s]"
lists:
  state:
    values: ["on", "off"]
  room:
    values: [kitchen, living room, bedroom]
  minutes:
    range: {from: 1, to: 120}
