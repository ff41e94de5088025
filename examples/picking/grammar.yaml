# Each step of dialogue.py listens for only some of these.
language: en
intents:
  Arrive:
    data:
      - sentences: ["check {digits}"]
  Picked:
    data:
      - sentences: ["[I] (took|picked) {0..99:count} [{product}]"]
  Yes:
    data:
      - sentences: ["(yes|correct|yes [that is] correct)"]
  No:
    data:
      - sentences: ["(no|wrong)"]
  Repeat:
    data:
      - sentences: ["(repeat|say again)"]
lists:
  digits:
    code: "[0-9]{3}"
  product:
    values: []
