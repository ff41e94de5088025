# Each step of inspection.py listens for only some of these, and sets the limits of a reading.
language: en
intents:
  Asset:
    data:
      - sentences: ["(asset|inspect) {tag}"]
  Pressure:
    data:
      - sentences: ["[the] pressure is {value} bar"]
  Temperature:
    data:
      - sentences: ["[the] temperature is {value} degrees"]
  Guard:
    data:
      - sentences: ["[the] guard is {state:value}"]
  Note:
    data:
      - sentences: ["note {text} [end note]"]
  Done:
    data:
      - sentences: ["(finish|end) [the] inspection"]
lists:
  tag: {code: "[A-Z][0-9]{3}"}
  value: {range: {from: 0, to: 1}}
  state: {values: [in place, loose, missing]}
  text: {dictation: true}
