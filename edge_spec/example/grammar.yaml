# Sentence templates in hassil's syntax: (a|b) is a choice, [a] is optional, {a} is a list.
language: en
intents:
  SwitchLights:
    data:
      - sentences:
          - "(turn|switch) {state} [the] {room} light[s]"
          - "(turn|switch) [the] {room} light[s] {state}"
  MoveBlinds:
    data:
      - sentences: ["{direction} the blinds [in the {room}]"]
  GetTemperature:
    data:
      - sentences: ["(what is|what's) the temperature [in the {room}]"]
  StartTimer:
    data:
      - sentences: ["(set|start) a timer for {minutes} minute[s]"]
  TimeLeft:
    data:
      - sentences: ["how much time is left [on the timer]"]
  Stop:
    data:
      - sentences: ["stop [the music [in the {room}]]"]
lists:
  state:
    values: ["on", "off"]
  direction:
    values: [open, close]
  room:
    values: [kitchen, living room, bedroom, porch]
  minutes:
    range: {from: 1, to: 120}
